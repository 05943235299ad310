// Served for an address without the right token. A tab of an earlier server may still find its way back.
import { rejoin } from "./connection.js";

if (location.pathname === "/" && (await rejoin()) === "connected") location.reload();

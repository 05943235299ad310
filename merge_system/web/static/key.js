// The key that outlives a restart of the server. web/address.py explains its use.
// The browser signs with it, but never gives it out, not even to another program's page on the same port.

const bytes = (text) => new TextEncoder().encode(text);
const hex = (buffer) => Array.from(new Uint8Array(buffer), (byte) => byte.toString(16).padStart(2, "0")).join("");

function resultOf(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

async function keyStore(mode) {
  const opening = indexedDB.open("merge");
  opening.onupgradeneeded = () => opening.result.createObjectStore("keys");
  const database = await resultOf(opening);
  return database.transaction("keys", mode).objectStore("keys");
}

export async function saveKey(text) {
  const key = await crypto.subtle.importKey("raw", bytes(text), { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  const keys = await keyStore("readwrite");
  await resultOf(keys.put(key, "key"));
}

// Returns null where this browser has no key.
export async function sign(message) {
  const keys = await keyStore("readonly");
  const key = await resultOf(keys.get("key"));
  if (!key) return null;
  return hex(await crypto.subtle.sign("HMAC", key, bytes(message)));
}

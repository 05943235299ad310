// Lists the text on the page that has less contrast than WCAG AA asks, and the controls that are off to the side.
() => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

  // The colour that results from painting `layers`, the lowest first.
  function painted(layers) {
    for (const [colour, opacity] of [["white", 1], ...layers]) {
      canvas.globalAlpha = opacity;
      canvas.fillStyle = colour;
      canvas.fillRect(0, 0, 1, 1);
    }
    return [...canvas.getImageData(0, 0, 1, 1).data].slice(0, 3);
  }

  function luminance(colour) {
    const linear = (part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = colour.map((part) => linear(part / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  }

  function contrast(element, colour) {
    const ancestors = [];
    for (let at = element; at; at = at.parentElement) ancestors.unshift(getComputedStyle(at));
    const layers = [];
    let opacity = 1;
    for (const style of ancestors) {
      opacity *= Number(style.opacity);
      layers.push([style.backgroundColor, opacity]);
    }
    const both = [luminance(painted(layers)), luminance(painted([...layers, [colour, opacity]]))];
    return (Math.max(...both) + 0.05) / (Math.min(...both) + 0.05);
  }

  function textColours(element) {
    const hasText = element.value || [...element.childNodes].some((node) => node instanceof Text && node.data.trim());
    const colours = hasText ? [getComputedStyle(element).color] : [];
    if (element.placeholder) colours.push(getComputedStyle(element, "::placeholder").color);
    // A text field may lie, unseen, over a coloured copy of its text.
    return colours.filter((colour) => colour !== "rgba(0, 0, 0, 0)");
  }

  const faults = new Set();
  for (const element of document.body.querySelectorAll("*")) {
    if (!element.checkVisibility()) continue;
    const name = `${element.parentElement.className} > ${element.localName}.${element.className}`;
    for (const colour of textColours(element)) {
      const ratio = contrast(element, colour);
      if (ratio < 4.5) faults.add(`${name} has a contrast of ${ratio.toFixed(2)}`);
    }
    const { left, right } = element.getBoundingClientRect();
    if (element.matches("button, input, textarea") && (left < 0 || right > innerWidth)) faults.add(`${name} is off the screen`);
  }
  for (const element of [document.documentElement, ...document.querySelectorAll("main")]) {
    if (element.scrollWidth > element.clientWidth) faults.add(`${element.localName} scrolls sideways`);
  }
  return [...faults];
}

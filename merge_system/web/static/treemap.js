// A squarified tree map: tiles whose areas follow their weights, and that are as near to square as may be.

// The ratio of the longer side to the shorter, in the least square tile of a row along a side of `length`.
function worstRatio(largest, smallest, area, length) {
  const depth = area / length;
  return Math.max(largest / depth ** 2, depth ** 2 / smallest);
}

// How many of `areas` go into the next row. A row is filled while that makes its tiles squarer.
function rowSize(areas, length) {
  let total = 0;
  let best = Infinity;
  for (const [index, area] of areas.entries()) {
    total += area;
    const ratio = worstRatio(areas[0], area, total, length);
    if (ratio > best) return index;
    best = ratio;
  }
  return areas.length;
}

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

// `weights` has the largest first. Returns a rectangle inside `bounds` for each.
export function layOut(weights, bounds) {
  const free = { ...bounds };
  const scale = (free.width * free.height) / sum(weights);
  const areas = weights.map((weight) => weight * scale);
  const rectangles = [];
  while (areas.length > 0) {
    // A row runs along the shorter side of what is free.
    const isAcross = free.width < free.height;
    const length = isAcross ? free.width : free.height;
    const row = areas.splice(0, rowSize(areas, length));
    const depth = sum(row) / length;
    let along = 0;
    for (const area of row) {
      const size = area / depth;
      if (isAcross) rectangles.push({ x: free.x + along, y: free.y, width: size, height: depth });
      else rectangles.push({ x: free.x, y: free.y + along, width: depth, height: size });
      along += size;
    }
    if (isAcross) Object.assign(free, { y: free.y + depth, height: free.height - depth });
    else Object.assign(free, { x: free.x + depth, width: free.width - depth });
  }
  return rectangles;
}

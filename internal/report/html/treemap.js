"use strict";

// squarify divides a box among items, which are sorted by their positive tokens, largest first.
// It returns a box for each, as near to a square as the method of Bruls, Huizing and van Wijk gets.
function squarify(items, { x, y, width, height }) {
  const areaPerToken = (width * height) / items.reduce((sum, item) => sum + item.tokens, 0);
  const areas = items.map((item) => item.tokens * areaPerToken);
  const boxes = [];
  while (boxes.length < areas.length) {
    const upright = width >= height;
    const row = nextRow(areas, boxes.length, upright ? height : width);
    let offset = 0;
    for (const area of row.areas) {
      const length = area / row.depth;
      boxes.push(upright
        ? { x, y: y + offset, width: row.depth, height: length }
        : { x: x + offset, y, width: length, height: row.depth });
      offset += length;
    }
    if (upright) [x, width] = [x + row.depth, width - row.depth];
    else [y, height] = [y + row.depth, height - row.depth];
  }
  return boxes;
}

// nextRow lays areas along a side, from start on, for as long as the worst of their shapes improves.
function nextRow(areas, start, side) {
  const worst = (sum, smallest) => Math.max((areas[start] * side ** 2) / sum ** 2, sum ** 2 / (smallest * side ** 2));
  let end = start + 1;
  let sum = areas[start];
  while (end < areas.length && worst(sum + areas[end], areas[end]) <= worst(sum, areas[end - 1])) sum += areas[end++];
  return { areas: areas.slice(start, end), depth: sum / side };
}


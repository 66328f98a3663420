// Solids as meshes: `vertices` in a body's frame, `faces` of three of them, the `body` and a `color`.

// Each shape fills a unit cube, and is a profile of (radius, height) turned about z in so many steps.
const drum = (radius) => [[0, -0.5], [radius, -0.5], [radius, 0.5], [0, 0.5]];
const ball = multiples(Math.PI / 12, 0, Math.PI).map((angle) => [Math.sin(angle) / 2, -Math.cos(angle) / 2]);
const SHAPES = { box: [drum(Math.SQRT1_2), 4], cylinder: [drum(0.5), 24], sphere: [ball, 20] };

function meshOf({ kind, size, placement, body, color }) {
  const [profile, sides] = SHAPES[kind], vertices = [], faces = [];
  profile.forEach(([radius, height], ring) => {
    for (let side = 0; side < sides; side++) {
      const angle = (2 * Math.PI * (side + 0.5)) / sides;
      const point = [radius * Math.cos(angle), radius * Math.sin(angle), height];
      vertices.push(moved(placement, point.map((value, axis) => value * size[axis])));
      const a = ring * sides + side, b = ring * sides + ((side + 1) % sides);
      if (ring) faces.push([a - sides, b - sides, b], [a - sides, b, a]);
    }
  });
  return { vertices, faces, body, color };
}

// The eight corners of a box. Two that differ in one bit of their index share an edge.
const cornersOf = (ranges) =>
  [0, 1, 2, 3, 4, 5, 6, 7].map((bits) => ranges.map((range, axis) => range[(bits >> axis) & 1]));
const edgesOf = (corners) =>
  corners.flatMap((corner, i) => [1, 2, 4].filter((bit) => !(i & bit)).map((bit) => [corner, corners[i | bit]]));
const boundsOf = (points) => [0, 1, 2].map((axis) => extent(points.map((point) => point[axis])));

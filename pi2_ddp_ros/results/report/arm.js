"use strict";
// The arm as triangles. A pose is a 4 x 4 matrix, as rows; results/drawing.py describes the scene.

const IDENTITY = [0, 1, 2, 3].map((i) => [0, 1, 2, 3].map((j) => +(i === j)));
const product = (a, b) => a.map((row) => b.map((_, j) => row.reduce((sum, v, k) => sum + v * b[k][j], 0)));
const moved = (pose, [x, y, z]) => pose.slice(0, 3).map((r) => r[0] * x + r[1] * y + r[2] * z + r[3]);
const columns = (points) => ({ x: points.map((p) => p[0]), y: points.map((p) => p[1]), z: points.map((p) => p[2]) });

function jointMotion({ axis: [x, y, z], turns }, q) {
  if (!turns) return [[1, 0, 0, x * q], [0, 1, 0, y * q], [0, 0, 1, z * q], IDENTITY[3]];
  const c = Math.cos(q), s = Math.sin(q), t = 1 - c;
  return [
    [t * x * x + c, t * x * y - s * z, t * x * z + s * y, 0],
    [t * x * y + s * z, t * y * y + c, t * y * z - s * x, 0],
    [t * x * z - s * y, t * y * z + s * x, t * z * z + c, 0],
    IDENTITY[3],
  ];
}

// A function from a body's index to its pose, at a state that starts with the joint positions.
function bodyPoses(scene, state) {
  const poses = { [scene.joints.length]: IDENTITY };
  const position = ({ mimic }, body) => (mimic ? mimic.multiplier * state[mimic.leader] + mimic.offset : state[body]);
  const pose = (body) => {
    const joint = scene.joints[body];
    return (poses[body] ??= product(product(pose(joint.parent), joint.placement), jointMotion(joint, position(joint, body))));
  };
  return pose;
}

const toolAt = (scene, state) => moved(product(bodyPoses(scene, state)(scene.tool.body), scene.tool.placement), [0, 0, 0]);

// Each shape fills a unit cube, and is a profile of (radius, height) turned about z.
const drum = (radius) => [[0, -0.5], [radius, -0.5], [radius, 0.5], [0, 0.5]];
const ball = Array.from({ length: 13 }, (_, i) => [Math.sin((i * Math.PI) / 12) / 2, -Math.cos((i * Math.PI) / 12) / 2]);
const SHAPES = { box: [drum(Math.SQRT1_2), 4], cylinder: [drum(0.5), 24], sphere: [ball, 20] };

function triangulate(solids) {
  const mesh = { points: [], bodies: [], i: [], j: [], k: [], facecolor: [] };
  for (const { kind, size, placement, body, color } of solids) {
    const [profile, sides] = SHAPES[kind], shade = `rgb(${color.map((c) => Math.round(255 * c))})`;
    const face = (i, j, k) => { mesh.i.push(i); mesh.j.push(j); mesh.k.push(k); mesh.facecolor.push(shade); };
    profile.forEach(([radius, height], ring) => {
      const first = mesh.points.length;
      for (let side = 0; side < sides; side++) {
        const angle = (2 * Math.PI * (side + 0.5)) / sides, a = first + side, b = first + ((side + 1) % sides);
        const point = [radius * Math.cos(angle), radius * Math.sin(angle), height];
        mesh.points.push(moved(placement, point.map((v, axis) => v * size[axis])));
        mesh.bodies.push(body);
        if (ring) { face(a - sides, b - sides, b); face(a - sides, b, a); }
      }
    });
  }
  return mesh;
}

function meshPoints(scene, mesh, state) {
  const pose = bodyPoses(scene, state);
  return mesh.points.map((point, index) => moved(pose(mesh.bodies[index]), point));
}

function meshTrace(scene, mesh, state, opacity) {
  const { i, j, k, facecolor } = mesh;
  const lighting = { ambient: 0.75, diffuse: 0.45, specular: 0.05, facenormalsepsilon: 0 };
  return { type: "mesh3d", ...columns(meshPoints(scene, mesh, state)), i, j, k, facecolor, opacity, lighting, flatshading: true, hoverinfo: "skip" };
}

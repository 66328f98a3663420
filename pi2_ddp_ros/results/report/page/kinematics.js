// Where the arm's bodies are. A pose is a 4 x 4 matrix, as rows; results/drawing.py describes the scene.

const IDENTITY = [0, 1, 2, 3].map((i) => [0, 1, 2, 3].map((j) => +(i === j)));
const product = (a, b) => a.map((row) => b.map((_, j) => row.reduce((sum, v, k) => sum + v * b[k][j], 0)));
const moved = (pose, [x, y, z]) => pose.slice(0, 3).map((r) => r[0] * x + r[1] * y + r[2] * z + r[3]);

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
    poses[body] ??= [pose(joint.parent), joint.placement, jointMotion(joint, position(joint, body))].reduce(product);
    return poses[body];
  };
  return pose;
}

const toolAt = (scene, state) =>
  moved(product(bodyPoses(scene, state)(scene.tool.body), scene.tool.placement), [0, 0, 0]);

// Draws meshes on a canvas with a depth buffer of its own, so that the page needs no WebGL.

const OVERSAMPLING = 2; // pixels across each of the page's, which smooths the edges
const LIGHT = [-0.35, -0.6, 0.72]; // rightwards, downwards and towards the eye
const AMBIENT = 0.45;
const OPAQUE = 1;

class Raster {
  constructor(canvas, width, height) {
    this.width = canvas.width = OVERSAMPLING * width;
    this.height = canvas.height = OVERSAMPLING * height;
    this.context = canvas.getContext("2d");
    this.image = this.context.createImageData(this.width, this.height);
    this.data = this.image.data; // red, green, blue and opacity of each pixel
    this.depths = new Float32Array(this.width * this.height);
  }

  // Each mesh has `pixels` [x, y, nearness], one for each vertex, and an `opacity`. Opaque ones come first.
  draw(meshes) {
    this.data.fill(0);
    this.depths.fill(-Infinity);
    meshes.forEach(({ pixels, faces, color, opacity }) => {
      const points = pixels.map((pixel) => pixel.map((value) => OVERSAMPLING * value));
      for (const [i, j, k] of faces) this.triangle(points[i], points[j], points[k], color, opacity);
    });
    this.context.putImageData(this.image, 0, 0);
  }

  triangle(a, b, c, color, opacity) {
    const [ux, uy, uz] = [b[0] - a[0], b[1] - a[1], b[2] - a[2]];
    const [vx, vy, vz] = [c[0] - a[0], c[1] - a[1], c[2] - a[2]];
    const [nx, ny, nz] = [uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx];
    // What is seen through is a convex solid, and only its near side is drawn.
    if (!nz || (opacity < OPAQUE && nz > 0)) return;
    const lit = (Math.sign(nz) * (nx * LIGHT[0] + ny * LIGHT[1] + nz * LIGHT[2])) / Math.hypot(nx, ny, nz);
    const brightness = 255 * (AMBIENT + (1 - AMBIENT) * Math.max(lit, 0));
    const shade = color.map((part) => brightness * part);

    // Row by row, between the edge from top to bottom and one of the other two.
    const [top, middle, bottom] = [a, b, c].sort((p, q) => p[1] - q[1]);
    for (let y = Math.max(Math.ceil(top[1]), 0); y < Math.min(bottom[1], this.height); y++) {
      const one = crossing(top, bottom, y);
      const other = y < middle[1] ? crossing(top, middle, y) : crossing(middle, bottom, y);
      const left = Math.max(Math.ceil(Math.min(one, other)), 0), right = Math.min(Math.max(one, other), this.width);
      for (let x = left; x < right; x++) {
        const nearness = a[2] - (nx * (x - a[0]) + ny * (y - a[1])) / nz, at = y * this.width + x;
        if (nearness > this.depths[at]) this.paint(at, shade, opacity, nearness);
      }
    }
  }

  paint(at, shade, opacity, nearness) {
    const { data } = this, behind = ((1 - opacity) * data[4 * at + 3]) / 255, both = opacity + behind;
    for (let part = 0; part < 3; part++) {
      data[4 * at + part] = (opacity * shade[part] + behind * data[4 * at + part]) / both;
    }
    data[4 * at + 3] = 255 * both;
    if (opacity === OPAQUE) this.depths[at] = nearness;
  }
}

// The x at which an edge crosses a row.
const crossing = (p, q, y) => p[0] + ((y - p[1]) * (q[0] - p[0])) / (q[1] - p[1]);

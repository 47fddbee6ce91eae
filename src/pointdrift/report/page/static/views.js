// What the players draw. The canvas spans -1 to 1 with y up, and `moment` counts frames, with a fraction.

const stored = JSON.parse(document.getElementById("players").textContent);
const stageColour = getComputedStyle(document.documentElement).getPropertyValue("--stage");

/** An array's values at a moment between two places on its first axis. */
function at({ values, shape }, moment) {
  const size = values.length / shape[0];
  const here = Math.floor(moment) * size;
  const then = Math.ceil(moment) * size;
  return values.slice(here, here + size).map((value, i) => value + (moment % 1) * (values[then + i] - value));
}

/** Points come in the order of their final height, which their colour shows. */
function colour(point, points, light = 1) {
  const hue = stored.palette[Math.floor((point * stored.palette.length) / points)];
  return `rgb(${hue.map((channel) => Math.round(channel * light))})`;
}

function disc(pen, x, y, radius, fill) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
  pen.fillStyle = fill;
  pen.fill();
}

function drawDrift(pen, drift, moment) {
  const [moves, side] = drift.shape;
  const arrows = at(drift, Math.min(moment, moves - 1)); // The last step keeps the move that led to it.
  const cell = 2 / (side - 1);
  pen.beginPath();
  for (let i = 0; i < side * side; i++) {
    const [dx, dy] = [0.85 * cell * arrows[2 * i], 0.85 * cell * arrows[2 * i + 1]];
    const x = cell * Math.floor(i / side) - 1 + dx / 2;
    const y = cell * (i % side) - 1 + dy / 2;
    pen.moveTo(x - dx, y - dy);
    pen.lineTo(x, y);
    pen.moveTo(x - 0.3 * dx - 0.18 * dy, y - 0.3 * dy + 0.18 * dx);
    pen.lineTo(x, y);
    pen.lineTo(x - 0.3 * dx + 0.18 * dy, y - 0.3 * dy - 0.18 * dx);
  }
  pen.strokeStyle = "#5a6c8c";
  pen.stroke();
}

function drawTrails(pen, { values, shape: [, points] }, now, moment) {
  for (let trail = 0.5; trail < 10; trail++) {
    const point = Math.floor((trail * points) / 10);
    pen.beginPath();
    for (let frame = 0; frame <= moment; frame++) {
      const i = 2 * (frame * points + point);
      pen.lineTo(values[i], values[i + 1]);
    }
    pen.lineTo(now[2 * point], now[2 * point + 1]);
    pen.strokeStyle = colour(point, points);
    pen.stroke();
    disc(pen, now[2 * point], now[2 * point + 1], 0.016, "#fff");
  }
}

class PlanarView {
  constructor(form) {
    this.options = form.elements;
  }

  draw(pen, { cloud, drift, data }, moment) {
    const now = at(cloud, moment);
    const points = cloud.shape[1];
    if (drift && this.options.drift.checked) drawDrift(pen, drift, moment);
    for (let i = 0; i < points; i++) disc(pen, now[2 * i], now[2 * i + 1], 0.01, colour(i, points));
    if (this.options.trails.checked) drawTrails(pen, cloud, now, moment);
    if (this.options.data.checked) {
      pen.strokeStyle = "#fffb";
      for (let i = 0; i < data.values.length; i += 2) {
        disc(pen, data.values[i], data.values[i + 1], 0.017, "transparent");
        pen.stroke();
      }
    }
  }
}

class ShapeView {
  yaw = stored.yaw;
  pitch = stored.pitch;

  constructor(form, redraw) {
    this.options = form.elements;
    const canvas = form.querySelector("canvas");
    const turn = (right, down) => {
      this.yaw -= right;
      this.pitch = Math.max(-1.5, Math.min(1.5, this.pitch + down));
      redraw();
    };
    canvas.addEventListener("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
    canvas.addEventListener("pointermove", (event) => {
      if (canvas.hasPointerCapture(event.pointerId)) turn(event.movementX / 120, event.movementY / 120);
    });
    canvas.addEventListener("keydown", (event) => {
      const way = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
      if (!way || event.altKey || event.metaKey) return;
      event.preventDefault();
      turn(0.15 * way[0], 0.15 * way[1]);
    });
  }

  /** A whole playback is one turn. */
  advance(share) {
    if (this.options.turn.checked) this.yaw += 2 * Math.PI * share;
  }

  draw(pen, { cloud }, moment) {
    const now = at(cloud, moment);
    const points = cloud.shape[1];
    const [sinYaw, cosYaw] = [Math.sin(this.yaw), Math.cos(this.yaw)];
    const [sinPitch, cosPitch] = [Math.sin(this.pitch), Math.cos(this.pitch)];
    const seen = Array.from({ length: points }, (_, point) => {
      const [x, y, z] = now.subarray(3 * point, 3 * point + 3);
      const level = x * sinYaw + z * cosYaw;
      return {
        point,
        right: x * cosYaw - z * sinYaw,
        up: y * cosPitch - level * sinPitch,
        near: y * sinPitch + level * cosPitch,
      };
    });
    const radius = Math.min(0.022, 0.55 / Math.sqrt(points));
    pen.strokeStyle = stageColour;
    for (const { point, right, up, near } of seen.sort((a, b) => a.near - b.near)) {
      disc(pen, right, up, radius, colour(point, points, Math.max(0.35, Math.min(1, 0.9 + 0.5 * near))));
      pen.stroke();
    }
  }
}

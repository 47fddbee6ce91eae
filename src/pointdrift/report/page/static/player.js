// A player: the choice of a model, the scrubber and playback. Its view does the drawing.

const PLAYBACK_MILLISECONDS = 6000;
const FIRST_CHOICES = ["dino", "chair", "tuned"];

/** Undoes `pack` in players.py. */
async function unpack({ shape, levels, data }) {
  const bytes = Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const whole = new Int16Array(await new Response(stream).arrayBuffer());
  const size = whole.length / shape[0];
  for (let i = size; i < whole.length; i++) whole[i] += whole[i - size];
  return { shape, values: Float32Array.from(whole, (value) => value / levels) };
}

/** List `names` in a menu, and keep its choice if that is among them. */
function offer(menu, names) {
  const chosen = [menu.value, ...FIRST_CHOICES].find((name) => names.includes(name)) ?? names[0];
  menu.replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
}

class Player {
  /** From 0 at the noise to 1 at the data, so that it carries over to a model with other steps. */
  progress = 1;
  playback = null;

  constructor(form, subjects, View) {
    Object.assign(this, { form, subjects, controls: form.elements, canvas: form.querySelector("canvas") });
    this.view = new View(form, () => this.draw());
    const { subject, frame, play } = this.controls;
    offer(subject, subjects.map(({ name }) => name));

    form.addEventListener("submit", (event) => event.preventDefault());
    form.addEventListener("change", ({ target }) => (target.matches("select") ? this.load() : this.draw()));
    play.addEventListener("click", () => (this.playback ? this.pause() : this.play()));
    frame.addEventListener("input", () => {
      this.progress = frame.value / frame.max;
      this.pause();
    });
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    this.load().then(() => this.playWhenSeen());
  }

  async load() {
    const { controls, form } = this;
    const subject = this.subjects[controls.subject.selectedIndex];
    offer(controls.model, subject.models.map(({ name }) => name));
    const model = subject.models[controls.model.selectedIndex];
    if (controls.cloud) offer(controls.cloud, model.clouds.map((_, number) => `${number}`));

    form.ariaBusy = "true";
    const packed = [model.clouds[controls.cloud?.selectedIndex ?? 0], model.drift, subject.data];
    const loading = (this.loading = Promise.all(packed.map((array) => array && unpack(array))));
    const [cloud, drift, data] = await loading;
    if (loading !== this.loading) return; // A later choice has taken over.
    this.scene = { ...model, cloud, drift, data };
    controls.frame.max = model.steps.length - 1;
    form.querySelector(".note").textContent = model.note;
    if (this.playback) this.draw();
    else this.pause();
    form.ariaBusy = "false";
  }

  playWhenSeen() {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches) return;
    const watcher = new IntersectionObserver(
      (entries) => {
        if (!entries.at(-1).isIntersecting) return;
        watcher.disconnect();
        if (this.progress === 1) this.play();
      },
      { threshold: 0.5 },
    );
    watcher.observe(this.canvas);
  }

  play() {
    if (this.progress === 1) this.progress = 0;
    this.controls.play.textContent = "Pause";
    let last;
    const tick = (now) => {
      // A hidden tab gets no frames, and should not skip ahead on its return.
      const share = Math.min(now - (last ?? now), 200) / PLAYBACK_MILLISECONDS;
      last = now;
      this.progress = Math.min(1, this.progress + share);
      this.view.advance?.(share);
      if (this.progress === 1) return this.pause();
      this.playback = requestAnimationFrame(tick);
      this.draw();
    };
    this.playback = requestAnimationFrame(tick);
  }

  pause() {
    cancelAnimationFrame(this.playback);
    this.playback = null;
    this.controls.play.textContent = "Play";
    this.draw();
  }

  draw() {
    if (!this.scene) return;
    const { canvas, controls, scene } = this;
    const exact = this.progress * (scene.steps.length - 1);
    const frame = Math.round(exact);
    controls.frame.value = frame;
    controls.position.value = `step ${scene.steps[frame]}, t = ${scene.times[frame]}`;
    controls.frame.ariaValueText = controls.position.value;

    canvas.width = canvas.height = Math.round(canvas.clientWidth * devicePixelRatio);
    const half = canvas.width / 2;
    const pen = canvas.getContext("2d");
    pen.setTransform(half, 0, 0, -half, half, half);
    pen.lineWidth = 0.004;
    // At rest, the points are those of a stored step. Only playback glides between steps.
    this.view.draw(pen, scene, this.playback ? exact : frame);
  }
}

if (stored.planar.length) new Player(document.getElementById("planar"), stored.planar, PlanarView);
if (stored.shapes.length) new Player(document.getElementById("shapes"), stored.shapes, ShapeView);

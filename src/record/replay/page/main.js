// Starting the page, and drawing it whenever it has changed.

function draw() {
  interpolate();
  drawMap();
  showPanel();
  showControls();
  state.stale = false;
}

function animate(before) {
  requestAnimationFrame((clock) => {
    // A hidden tab gets no frames, and should not jump when it comes back.
    if (state.playing) advance(Math.min(0.25, (clock - (before ?? clock)) / 1000) * element("speed").value);
    if (state.playing || state.stale) draw();
    animate(clock);
  });
}

function start() {
  resize();
  showLegend();
  listenToMap();
  listenToFigure();
  listenToControls();
  // Resizing a canvas clears it.
  new ResizeObserver(() => {
    resize();
    draw();
  }).observe(canvas);
  setPlaying(!matchMedia("(prefers-reduced-motion: reduce)").matches);
  draw();
  element("loading").hidden = true;
  animate();
}

start();

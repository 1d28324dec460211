// Asks the kernel to look for changes, but only while somebody can see the screen.
const EVERY = 10_000;
const LEAST_GAP = 2_000;

function render({ model, el }) {
  let askedAt = Date.now();
  let waiting = false;

  function ask() {
    const box = el.parentElement?.getBoundingClientRect();
    const seen = !document.hidden && box?.height && box.bottom > 0 && box.top < innerHeight;
    // While a cell runs, questions would pile up behind it.
    if (!seen || waiting || Date.now() - askedAt < LEAST_GAP) return;
    [askedAt, waiting] = [Date.now(), true];
    model.send({});
  }

  const gone = new AbortController();
  const timer = setInterval(ask, EVERY);
  const entered = ({ target }) => target === el.parentElement && ask();
  model.on("msg:custom", () => (waiting = false));
  addEventListener("focus", ask, { signal: gone.signal });
  document.addEventListener("pointerenter", entered, { capture: true, signal: gone.signal });
  return () => {
    clearInterval(timer);
    gone.abort();
  };
}

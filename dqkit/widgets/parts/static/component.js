// Follows each component's script, and wraps its `render`.
export default {
  render(context) {
    const { model, el } = context;
    // anywidget drops the listener through which ipywidgets would apply add_class and remove_class.
    let applied = model.get("_dom_classes");
    model.on("change:_dom_classes", () => {
      el.classList.remove(...applied);
      el.classList.add(...(applied = model.get("_dom_classes")));
    });
    // JupyterLab would read "dd" on a button or a row as "delete the cell".
    globalThis.dqkitKeys ??= ({ target }) => {
      if (target.matches(".dq-screen :not(:read-write)")) target.dataset.lmSuppressShortcuts = "true";
    };
    document.addEventListener("focusin", globalThis.dqkitKeys);
    // The second half of a double click would land on whatever the first has put under the pointer.
    globalThis.dqkitClicks ??= (event) => {
      const { detail, target } = event;
      if (detail < 2 || !target.closest?.(".dq-screen :is(button, [data-action])")) return;
      if (!target.closest("input, .dq-pager, .dq-repeats")) event.stopPropagation();
    };
    document.addEventListener("click", globalThis.dqkitClicks, true);
    return render(context);
  },
};

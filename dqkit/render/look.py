"""How statuses look everywhere: by shape as well as colour, in colours that read on light and dark."""

from dqkit.core.status import Status

SYMBOLS = {
    Status.PASSED: "✓",
    Status.WARNING: "▲",
    Status.CRITICAL: "✕",
    Status.ERROR: "!",
    Status.LEARNING: "◔",
    Status.MEASURED: "•",
    Status.SKIPPED: "–",
}
COLORS = {
    Status.PASSED: "#1f9d63",
    Status.WARNING: "#d98309",
    Status.CRITICAL: "#e0433f",
    Status.ERROR: "#a45bd6",
    Status.LEARNING: "#3d87e0",
    Status.MEASURED: "#778191",
    Status.SKIPPED: "#98a0ad",
}
INK = "#7d8696"
GRID = "rgba(128,136,150,0.18)"
ACCENT = "#4c83d9"
PALETTE = [ACCENT, "#2aa5a0", "#b07fd6", "#c9913b", "#d0709a", "#8a94a6"]

// Draws each figure[data-chart] with uPlot, and again when its data, its size or the theme changes.
"use strict";
{
  const HEIGHT = 132;
  const plots = new Map();

  const short = (value) => String(Number(value.toPrecision(2)));
  const units = {
    count: (value) => value.toLocaleString("en", { notation: "compact" }),
    share: (value) => Math.round(value * 100) + "%",
    seconds: (value) =>
      value < 120 ? short(value) + " s" : value < 7200 ? short(value / 60) + " m" : short(value / 3600) + " h",
  };

  // A canvas cannot read light-dark(), so an element resolves it.
  const colour = (name) => {
    const probe = document.body.appendChild(document.createElement("span"));
    probe.style.color = `var(--${name})`;
    const resolved = getComputedStyle(probe).color;
    probe.remove();
    return resolved;
  };

  const dataOf = (chart) => [chart.starts, ...chart.series.map((series) => series.values)];

  const create = (chart, box) => {
    const format = units[chart.unit];
    const axis = { stroke: colour("muted"), font: "11px " + getComputedStyle(box).fontFamily, ticks: { show: false } };
    const days = chart.starts[1] - chart.starts[0] > 3600;
    const clock = days ? { month: "short", day: "numeric" } : { hour: "2-digit", minute: "2-digit", hourCycle: "h23" };
    const time = (seconds) => new Date(seconds * 1000).toLocaleString("en", clock);
    const series = chart.series.map(({ label }, index) => {
      const stroke = colour("series-" + index);
      const value = (plot, point) => (point == null ? "" : format(point));
      return { label, stroke, width: 1.75, value, points: { show: chart.unit !== "count", size: 4, fill: stroke } };
    });
    const top = (max) => (chart.unit === "share" ? 1 : Math.max(chart.unit === "count" ? 4 : 1, max * 1.1));
    return new uPlot(
      {
        width: box.clientWidth,
        height: HEIGHT,
        padding: [8, 16, 0, 0],
        cursor: { y: false, drag: { x: false } },
        scales: { y: { range: (plot, min, max) => [0, top(max)] } },
        series: [{}, ...series],
        axes: [
          { ...axis, size: 22, space: 56, grid: { show: false }, values: (plot, ticks) => ticks.map(time) },
          { ...axis, size: 42, space: 24, grid: { stroke: colour("line"), width: 1 }, values: (plot, ticks) => ticks.map(format) },
        ],
      },
      dataOf(chart),
      box,
    );
  };

  const draw = () => {
    for (const figure of document.querySelectorAll("[data-chart]")) {
      const box = figure.querySelector(".plot");
      const chart = JSON.parse(figure.dataset.chart);
      if (plots.has(box)) plots.get(box).setData(dataOf(chart));
      else if (!box.hidden) plots.set(box, create(chart, box));
    }
  };

  const redraw = () => {
    plots.forEach((plot) => plot.destroy());
    plots.clear();
    draw();
  };

  draw();
  document.addEventListener("gfxkiln:updated", draw);
  document.addEventListener("gfxkiln:theme", redraw);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
  addEventListener("resize", redraw);
}

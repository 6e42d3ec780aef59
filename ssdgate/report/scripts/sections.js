// The sections of plots: each follows its own switch, the drive and the runs, and has one zoom for all its figures.
const GROUPS = JSON.parse(document.getElementById("plot-data")?.textContent ?? "{}");
const ZOOMED_CONFIG = { displaylogo: false, doubleClick: false, showTips: false, modeBarButtons: [["zoom2d", "pan2d", "toImage"]] };
const AROUND_STALL_S = 5;
const runBoxes = [...document.querySelectorAll("#runs input")];
const driveSwitch = document.querySelector("#drive select");
const ofChosenDrive = (each) => each.drive === null || each.drive === Number(driveSwitch?.value ?? 0);
// Many runs with the same values cover each other, so the one under the pointer in the key stands out.
let pointedRun = null;

class PlotSection {
  constructor(element) {
    this.element = element;
    // `seconds` is the shared x range, and each figure's name has its y range.
    this.zoom = {};
    this.soon = drawerOf(element, () => this.draw());
    element.addEventListener("change", () => this.switched());
    this.find(".unzoom").addEventListener("click", () => this.zoomTo({}));
    this.find(".to-stall").addEventListener("click", () => {
      const [start, end] = this.own.longestStall;
      this.zoomTo({ seconds: [start - AROUND_STALL_S, end + AROUND_STALL_S] });
    });
  }

  find(selector) {
    return this.element.querySelector(selector);
  }

  get position() {
    return Number(this.find("select, input:checked").value);
  }

  set position(position) {
    if (this.find("select")) this.find("select").value = position;
    else this.find(`input[value="${position}"]`).checked = true;
  }

  get chosen() {
    return GROUPS[this.element.id][this.position];
  }

  get own() {
    return this.chosen.find((each) => each.run === 0 && ofChosenDrive(each));
  }

  // One host's imported logs may have IOPS, and another's only bytes.
  get unit() {
    return (this.own ?? this.chosen[0]).unit;
  }

  // Another workload has other scales, and may end before the zoom begins.
  switched() {
    if (this.element.dataset.kind !== "workloads") return this.soon();
    const { seconds } = this.zoom;
    this.zoomTo(this.chosen.some((each) => seconds?.[0] < each.duration) ? { seconds } : {});
  }

  zoomTo(zoom) {
    this.zoom = zoom;
    this.soon();
  }

  followZoom(element) {
    element.on("plotly_doubleclick", () => this.zoomTo({}));
    element.on("plotly_relayout", (change) => {
      const range = (axis) => Object.keys(change).some((key) => key.startsWith(`${axis}.range`)) && [...element.layout[axis].range];
      const [seconds, heights] = [range("xaxis"), range("yaxis")];
      if (seconds || heights) this.zoomTo({ ...this.zoom, ...(seconds && { seconds }), ...(heights && { [element.dataset.plot]: heights }) });
    });
  }

  describe(shown) {
    const { own } = this;
    const showIf = (selector, condition) => this.find(selector)?.toggleAttribute("hidden", !condition);
    showIf(".absent", !own);
    showIf(".thinned", shown.some((each) => each.thinned));
    showIf(".few-events", own?.allEvents === false);
    showIf(".to-test", own);
    showIf(".to-stall", own?.longestStall);
    showIf(".unzoom", Object.keys(this.zoom).length);
    showIf("figure:has([data-plot=heat])", this.chosen.some((each) => each.heat?.x.length));
    this.find(".to-test").href = `#test-${own?.test}`;
    for (const unit of this.element.querySelectorAll(".unit")) unit.textContent = this.unit;
    const excerpt = document.querySelector(`#tests [data-excerpt="test-${own?.test}-${own?.workload}"]`);
    this.find(".at-stall")?.replaceChildren(...(excerpt ? [excerpt.cloneNode(true)] : []));
  }

  draw() {
    const { kind } = this.element.dataset;
    const all = (kind === "sustained" ? GROUPS[this.element.id].flat() : this.chosen).filter((each) => each.unit === this.unit);
    const isOn = (each) => all.includes(each) && ofChosenDrive(each) && (runBoxes[each.run]?.checked ?? true);
    // This run is drawn last, on top of the others.
    const shown = this.chosen.filter(isOn).reverse();
    const figures = (kind === "lba" ? lbaPlots : tracePlots)(shown, all, this.zoom, runBoxes.length > 0);
    if (runBoxes[pointedRun]?.checked) {
      const traces = Object.values(figures).flatMap((figure) => figure.traces);
      for (const trace of traces) trace.opacity = trace.name === runName(pointedRun) ? 1 : 0.08;
    }
    this.describe(shown);
    return Promise.all(
      [...this.element.querySelectorAll(".plot")].filter(isShown).map((element) => {
        const isNew = !element.on;
        const drawn = draw(element, figures[element.dataset.plot], ZOOMED_CONFIG);
        if (isNew) this.followZoom(element);
        return drawn;
      }),
    );
  }
}

const plotSections = new Map(Object.keys(GROUPS).map((name) => [name, new PlotSection(document.getElementById(name))]));

runBoxes.forEach((box, run) => {
  box.nextElementSibling.textContent = markOf(run)[1];
  box.nextElementSibling.style.color = colour(run);
  box.addEventListener("change", drawAllSoon);
  for (const [event, pointed] of [["mouseenter", run], ["mouseleave", null]]) {
    box.parentElement.addEventListener(event, () => ((pointedRun = pointed), drawAllSoon()));
  }
});
for (const key of document.querySelectorAll("[data-cause]")) {
  key.style.color = runBoxes.length ? colour(0) : CAUSES[key.dataset.cause].color;
}


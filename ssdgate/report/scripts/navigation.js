// The chosen drive, the links inside the page, and the way back.
// An element with `data-drive` shows only for that serial, and one with `data-of` is marked for it.
function followDrive() {
  const { serial } = driveSwitch.selectedOptions[0].dataset;
  for (const each of document.querySelectorAll("[data-drive]")) each.hidden = each.dataset.drive !== serial;
  for (const each of document.querySelectorAll("[data-of]")) each.classList.toggle("chosen", each.dataset.of === serial);
  drawAllSoon();
}

function chooseDrive(serial) {
  const option = [...(driveSwitch?.options ?? [])].find((each) => each.dataset.serial === serial);
  if (!option) return;
  option.selected = true;
  followDrive();
}

function reveal(element) {
  chooseDrive(element.closest("[data-drive]")?.dataset.drive);
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

// The switches have autocomplete="off", since a browser restores them without an event. The history has them instead.
function remember() {
  const positions = [...plotSections.values()].map((section) => section.position);
  history.replaceState({ drive: driveSwitch?.value, positions, runs: runBoxes.map((box) => box.checked) }, "");
}

function restore() {
  const { state } = history;
  const target = document.getElementById(location.hash.slice(1));
  if (target) reveal(target);
  if (state) {
    if (driveSwitch?.options[state.drive]) driveSwitch.value = state.drive;
    runBoxes.forEach((box, run) => (box.checked = state.runs[run] ?? true));
    [...plotSections].forEach(([name, section], at) => GROUPS[name][state.positions[at]] && (section.position = state.positions[at]));
  }
  if (driveSwitch) followDrive();
  drawAllSoon();
}

document.addEventListener("click", (event) => {
  const link = event.target.closest?.("a[href^='#']");
  let target = link && document.getElementById(link.hash.slice(1));
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  remember();
  history.pushState(null, "", link.hash);
  const { toDrive, toPosition, toTest } = link.dataset;
  chooseDrive(toDrive);
  if (toPosition) {
    plotSections.get(target.id).position = toPosition;
    plotSections.get(target.id).zoomTo({});
  }
  const isMeant = (each) => each.dataset.test === toTest && !each.closest("[hidden]");
  target = [...target.querySelectorAll("[data-test]")].find(isMeant) ?? target;
  reveal(target);
  remember();
  // A section above it may grow or shrink when it is drawn.
  const scroll = () => {
    target.style.scrollMarginTop = `${document.querySelector(".switches").offsetHeight + 8}px`;
    target.scrollIntoView();
  };
  scroll();
  drawing.then(scroll);
});

document.addEventListener("change", remember);
driveSwitch?.addEventListener("change", followDrive);
addEventListener("popstate", restore);
addEventListener("resize", drawAllSoon);
restore();


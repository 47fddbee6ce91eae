// Finding one's way: the current section, folded groups, enlarged figures and copied commands.

const sectionWatcher = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      document.querySelector(`nav a[href="#${target.id}"]`).ariaCurrent = isIntersecting ? "location" : null;
    }
  },
  { rootMargin: "-30% 0px -69% 0px" },
);
document.querySelectorAll("main > section").forEach((section) => sectionWatcher.observe(section));

function unfoldTarget() {
  const group = document.querySelector("details:target");
  if (group) group.open = true;
}
addEventListener("hashchange", unfoldTarget);
unfoldTarget();

const dialog = document.querySelector("dialog");
dialog.addEventListener("click", () => dialog.close());
for (const button of document.querySelectorAll(".picture")) {
  button.addEventListener("click", () => {
    const { src, alt } = button.querySelector("img");
    Object.assign(dialog.querySelector("img"), { src, alt });
    dialog.showModal();
  });
}

for (const button of document.querySelectorAll(".command button")) {
  button.addEventListener("click", async () => {
    const code = button.previousElementSibling;
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      // A page served without HTTPS has no clipboard.
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
}

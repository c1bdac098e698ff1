// navigator.clipboard is missing on an office network's plain HTTP; execCommand works there too.
for (const button of document.querySelectorAll("[data-copies]")) {
  button.hidden = false;
  button.addEventListener("click", () => {
    document.getElementById(button.dataset.copies).select();
    if (document.execCommand("copy")) button.textContent = "Copied";
  });
}

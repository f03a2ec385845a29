// Updates the page in place, so that a refresh disturbs no selection, focus or scroll position.

/**
 * Makes the parent's children like the wanted ones; false and '' stand for none. An element with a
 * `data-key` is matched by that, and any other by its position.
 */
function patch(parent, wanted) {
  let next = parent.firstChild;
  for (const node of wanted.filter(each => each)) {
    const match = matchOf(node, next);
    if (match) {
      removeBetween(next, match);
      next = match.nextSibling;
      update(match, node);
    } else {
      parent.insertBefore(node, next);
    }
  }
  removeBetween(next, null);
}

function matchOf(node, first) {
  const key = node.dataset?.key;
  let old = first;
  while (key !== undefined && old && old.dataset?.key !== key) {
    old = old.nextSibling;
  }
  return old?.nodeName === node.nodeName && old.dataset?.key === key ? old : null;
}

function removeBetween(first, end) {
  for (let node = first; node !== end;) {
    const after = node.nextSibling;
    node.remove();
    node = after;
  }
}

function update(old, node) {
  if (old.isEqualNode(node)) {
    return;
  }
  if (old.nodeType === Node.TEXT_NODE) {
    old.data = node.data;
  } else if (old.dataset.key !== undefined && holdsSelection(old)) {
    // New text would end the selection. The class tells the reader that this part is out of date.
    old.classList.add('paused');
  } else {
    old.getAttributeNames().filter(name => !node.hasAttribute(name)).forEach(name => old.removeAttribute(name));
    node.getAttributeNames().filter(name => old.getAttribute(name) !== node.getAttribute(name))
      .forEach(name => old.setAttribute(name, node.getAttribute(name)));
    patch(old, [...node.childNodes]);
  }
}

function holdsSelection(element) {
  const selection = getSelection();
  return !selection.isCollapsed && selection.containsNode(element, true);
}

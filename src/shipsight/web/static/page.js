// The server and the document. Text from either is only ever set as text.

export const $ = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export async function call(path, method = "GET", body = undefined) {
  const json = body && !(body instanceof FormData);
  const headers = json ? { "Content-Type": "application/json" } : {};
  const response = await fetch(`api/${path}`, { method, headers, body: json ? JSON.stringify(body) : body }).catch(() => {
    throw new Error("the server doesn't answer. Is it still running?");
  });
  const content = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(content.detail ?? `the server failed (${response.status}). Its log says why.`);
  return content;
}

export function showError(message) {
  $("error").textContent = message;
  $("error").hidden = !message;
}

/** A handler whose failure is shown on the page. */
export const guarded = (handler) => async (...given) => {
  try {
    showError("");
    await handler(...given);
  } catch (error) {
    showError(error.message);
  }
};

export const spoken = (name) => (name ?? "").replaceAll("_", " ");

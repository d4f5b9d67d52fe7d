// Requests to the server. Every failure is an Error whose message the user can act on.

const MAX_ATTEMPTS = 5; // while the server is busy
const TIMEOUT = 60_000; // ms for a response, and as much again for each 10 MB to upload
const STATUS_MESSAGES = {
  413: "The file is larger than the server, or a proxy in front of it, accepts",
  500: "The server failed on this file",
  502: "A proxy could not reach the server",
  503: "The server is busy",
  504: "A proxy timed out waiting for the server",
};

/** The cause is not the file, so the queued files would fail too. */
export class UnavailableError extends Error {}
export class UnauthorizedError extends UnavailableError {}

const requestHeaders = {};

export function setApiKey(key) {
  const bytes = String.fromCharCode(...new TextEncoder().encode(key.trim())); // a header value must be Latin-1
  requestHeaders.Authorization = `Bearer ${bytes}`;
}

/** Return the response, and its whole body as a Blob. */
async function sendForm(path, form) {
  const size = [...form.values()].reduce((sum, value) => sum + (value.size ?? 0), 0);
  const timeout = TIMEOUT * (1 + size / 1e7);
  const controller = new AbortController();
  const timer = setTimeout(() => controller.abort(), timeout);
  try {
    const response = await fetch(path, { method: "POST", body: form, headers: requestHeaders, signal: controller.signal });
    return [response, await response.blob()];
  } catch {
    if (controller.signal.aborted) throw new UnavailableError(`The server did not respond within ${Math.round(timeout / 1000)} s.`);
    await form.get("files").slice(0, 1).arrayBuffer().catch(() => {
      throw new Error("The file has been moved or changed since you chose it. Add it again.");
    });
    throw new UnavailableError("The server cannot be reached.");
  } finally {
    clearTimeout(timer);
  }
}

async function parseJson(body) {
  try {
    return JSON.parse(await body.text()) ?? {};
  } catch {
    return {}; // a proxy's error page
  }
}

/** Post `fields` as a form, and return the response's body. */
export async function postForm(path, fields) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) if (value !== undefined) form.append(name, value);
  for (let attempt = 1; ; attempt++) {
    const [{ ok, status, headers }, body] = await sendForm(path, form);
    if (ok) return body;
    if (status === 401) throw new UnauthorizedError(requestHeaders.Authorization ? "That key was not accepted." : "The server needs its API key.");
    if (status !== 503 || attempt === MAX_ATTEMPTS) {
      const { detail, results } = await parseJson(body);
      if (results) return body; // each file has its own error
      const message = detail ?? STATUS_MESSAGES[status] ?? "The server rejected the request";
      throw new (status > 500 ? UnavailableError : Error)(status === 422 ? message : `${message} (HTTP ${status}).`);
    }
    await new Promise((resolve) => setTimeout(resolve, 1000 * (Number(headers.get("Retry-After")) || 1)));
  }
}

export async function fetchResults(path, fields) {
  const { results } = await parseJson(await postForm(path, { ...fields, characters: true }));
  if (!results) throw new UnavailableError("Something other than the server responded, perhaps a sign-in page.");
  return results;
}

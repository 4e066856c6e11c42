// Requests to the gateway. Paths are relative, so that a proxy may serve it under a prefix.

import { recall, remember } from "./storage.js";

const TIMEOUT_MS = 120_000;

/** `status` is 0 if the gateway did not answer. */
export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
    this.mayPass = status === 0 || status >= 500;
  }
}

export const hasToken = () => Boolean(recall("token"));

export function keepToken(token) {
  remember("token", token && encodeURI(token.trim())); // a header takes only ASCII, which is all that a real token has
}

export async function get(path, parameters, signal) {
  const response = await request(path, parameters, AbortSignal.any([signal, AbortSignal.timeout(TIMEOUT_MS)]));
  return response.json().catch(lost);
}

/** If the gateway knows no such thing at that moment, `missing` has its words for that. */
export function getIfFound(path, parameters, signal) {
  return get(path, parameters, signal).catch((error) =>
    error.status === 404 ? { missing: error.message } : Promise.reject(error),
  );
}

/** The data of server-sent events, in batches; the first is empty. EventSource cannot send a token in a header. */
export async function* events(path, parameters, signal) {
  const response = await request(path, parameters, signal);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  yield [];
  for (let rest = ""; ;) {
    const { value, done } = await reader.read();
    if (done) return;
    const lines = (rest + value).split("\n");
    rest = lines.pop();
    yield lines.filter((line) => line.startsWith("data:")).map((line) => JSON.parse(line.slice("data:".length)));
  }
}

async function request(path, parameters, signal) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null));
  const headers = hasToken() ? { Authorization: `Bearer ${recall("token")}` } : {};
  const response = await fetch(`v1/${path}?${query}`, { headers, signal, cache: "no-store" }).catch(lost);
  if (response.ok) return response;
  const body = await response.json().catch(() => ({}));
  throw new Refusal(response.status, body.error ?? `The gateway answered with status ${response.status}.`);
}

function lost() {
  throw new Refusal(0, "The gateway does not answer.");
}

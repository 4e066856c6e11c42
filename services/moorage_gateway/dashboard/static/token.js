// The dialog that asks for a token.

import { hasToken, keepToken } from "./api.js";
import { byId } from "./dom.js";

const [dialog, input, forget] = ["token-dialog", "token", "token-forget"].map(byId);

let demanded = false;

/** In place of the gateway's own words, which are for the command line. */
export function demandToken() {
  const reason = hasToken() ? "The gateway does not accept this browser's token." : "This gateway needs a token.";
  ask(reason);
  demanded = true;
  return reason;
}

/** A good one may also have come in the address, or from another tab. */
export function withdrawDemand() {
  if (demanded) dialog.close();
  demanded = false;
}

function ask(reason) {
  byId("token-reason").textContent = reason;
  forget.hidden = !hasToken();
  if (!dialog.open) dialog.showModal();
}

export function onTokenChange(changed) {
  const use = (token) => {
    keepToken(token);
    input.value = "";
    dialog.close();
    changed();
  };
  byId("token-form").addEventListener("submit", (event) => {
    event.preventDefault();
    use(input.value);
  });
  forget.addEventListener("click", () => use(null));
}

byId("token-close").addEventListener("click", () => dialog.close());
byId("sign-in").addEventListener("click", () =>
  ask(hasToken() ? "This browser has a token. Another would replace it." : "This browser has no token."),
);

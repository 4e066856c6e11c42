// The dialog that asks for a token.

import { hasToken, keepToken } from "./api.js";
import { byId } from "./dom.js";

const [dialog, input, forget] = ["token-dialog", "token", "token-forget"].map(byId);

export function askForToken(reason) {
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
byId("sign-in").addEventListener("click", () => askForToken(hasToken() ? "This browser has a token. Another would replace it." : "This browser has no token."));

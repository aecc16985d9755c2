import { signIn } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { form, input, labelled } from "./dialog.js";
import { notice } from "./errors.js";
import { button } from "./parts.js";

/**
 * @param {() => void} done
 * @param {{ reason?: string, optional?: boolean }} occasion optional if the user got in without a password
 */
export function showSignIn(done, { reason, optional }) {
  if (document.querySelector(".sign-in")) return; // several requests may fail together
  const password = input("password", { type: "password", autocomplete: "current-password" });
  const exposed = location.protocol === "http:" && !isSecureContext;
  document.title = "Sign in · broker";
  document.body.replaceChildren(
    h(
      "main",
      { class: "sign-in card" },
      h("h1", { class: "brand" }, h("img", { src: "assets/icon.svg", alt: "" }), "Sign in to broker"),
      reason && notice("info", "", reason),
      exposed && notice("warn", "This connection is not encrypted.", "Set tls-port, or use a tunnel."),
      form(
        (values) => signIn(values.user, values.password).then(done),
        [labelled("User", input("user", { placeholder: "default", autocomplete: "username" })), labelled("Password", password, "The same as for AUTH.")],
        h("button", { class: "primary" }, "Sign in"),
        optional && button("Back", done),
      ),
    ),
  );
  password.focus();
}

// Shows the sign-in form or the dashboard, whichever the broker allows.

import { ApiError, call, onSignedOut } from "./lib/api.js";
import { forgetStatus } from "./lib/status.js";
import { closeDialogs } from "./ui/dialog.js";
import { showShell } from "./ui/shell.js";
import { showSignIn } from "./ui/signin.js";
import { applyTheme } from "./ui/theme.js";

let running = new AbortController();

function stop() {
  running.abort();
  running = new AbortController();
  closeDialogs();
  forgetStatus();
}

async function start() {
  stop();
  try {
    await call("status", {}, { db: 0 });
  } catch (error) {
    if (error instanceof ApiError && error.status === 401) return; // the form is up; the shell explains any other error
  }
  showShell(running.signal, { restart: start, askToSignIn: () => askToSignIn({ optional: true }) });
}

/** @param {Parameters<typeof showSignIn>[1]} occasion */
function askToSignIn(occasion) {
  stop();
  showSignIn(start, occasion);
}

applyTheme();
onSignedOut((reason) => askToSignIn({ reason }));
start();

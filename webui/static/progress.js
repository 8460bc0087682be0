// Renews the evaluation while the server is still working on it. The server waits before it answers.
import { $, attempt, refresh } from "./requests.js";

function renew() {
  if ($("#report progress")) setTimeout(attempt, 300, $("#report progress"), () => refresh("report"));
}

document.addEventListener("refreshed", renew);
renew();

// Hears of changes in Roost's home. A browser has few connections, so one tab listens for all of them.
import { changed } from "./api.js";
import { useEffect, useState } from "./view.js";

const RETRY_MS = 1000;
const tabs = new BroadcastChannel("roost-connection");
let state = "connected";

function show(next) {
  state = next;
  dispatchEvent(new Event("roost:connection"));
}

function announce(next) {
  show(next);
  tabs.postMessage(next);
}

function listen() {
  const stream = new EventSource("/changes");
  stream.addEventListener("changed", () => {
    announce("connected");
    changed();
  });
  stream.onerror = () => {
    stream.close(); // by itself it would give up for good after one refusal
    announce("reconnecting");
    setTimeout(listen, RETRY_MS);
  };
}

tabs.onmessage = ({ data }) => show(data);
// The lock is held until the tab closes, and then the next tab gets it.
navigator.locks.request("roost-changes", () => new Promise(listen));

export function useConnected() {
  const [seen, setSeen] = useState(state);
  useEffect(() => {
    const update = () => setSeen(state);
    update();
    addEventListener("roost:connection", update);
    return () => removeEventListener("roost:connection", update);
  }, []);
  return seen === "connected";
}

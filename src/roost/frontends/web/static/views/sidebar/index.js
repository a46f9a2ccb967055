// The navigation beside every view.
import { Icon } from "../../lib/icons.js";
import { html } from "../../lib/view.js";

const PLACES = { inbox: "inbox", runs: "receipt", schedules: "clock", agents: "agent", insight: "chart", settings: "settings" };

export const Sidebar = ({ route }) => html`<aside class="sidebar"><nav aria-label="Views" class="stack">
  <a href="#/chat">New chat</a>
  ${Object.entries(PLACES).map(([name, icon]) => html`
    <a href="#/${name}" aria-current=${route.name === name && "page"}><${Icon} name=${icon} />${name}</a>`)}
</nav></aside>`;

// Where a message is written: text, images, and the agent and model that it goes to.

import { fill, h, icon } from "../shell/dom.js";
import { button, toast } from "../shell/ui.js";
import { base64Of, filePicker } from "./files.js";
import { ICONS } from "./icons.js";

const IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];
const LARGEST_IMAGE = 10 * 2 ** 20;
const TOUCH = matchMedia("(pointer: coarse)");

export class Composer {
  #images = [];
  #busy = false;
  #previews = h(".previews");
  #text = h("textarea", { rows: 1, dir: "auto", placeholder: "Write a message", "aria-label": "Message", autofocus: !TOUCH.matches });
  #send = h("button.primary.round", { "aria-label": "Send" }, icon(ICONS.send));
  #stop;
  #agent;
  #model;
  #options;

  // `choices` is what the server offers, `chosen` what was last used, and `draft` keeps the text.
  constructor(options) {
    const { choices, chosen, draft, onStop } = (this.#options = options);
    const agent = choices.agents.some(({ id }) => id === chosen?.agent) ? chosen.agent : choices.default;
    const agents = choices.agents.map(({ id, description }) => h("option", { title: description }, id));
    const models = [h("option", { value: "" }, "Agent's model"), choices.models.map((id) => h("option", id))];
    const picker = filePicker("Images", (files) => this.#attach(files), IMAGE_TYPES.join());
    this.#agent = h("select", { "aria-label": "Agent", value: agent, onchange: () => this.#update() }, agents);
    this.#model = h("select", { "aria-label": "Model", value: choices.models.includes(chosen?.model) ? chosen.model : "" }, models);
    this.#stop = button([icon(ICONS.stop), h("span.unseen", "Stop")], onStop, "primary round");
    this.#text.value = draft.get() ?? "";
    this.element = h(
      "form.composer",
      {
        onsubmit: (event) => (event.preventDefault(), this.#submit()),
        oninput: () => this.#update(),
        onkeydown: (event) => this.#key(event),
        onpaste: (event) => event.clipboardData.types.includes("text/plain") || this.#take(event, event.clipboardData),
        ondragover: (event) => event.preventDefault(),
        ondrop: (event) => this.#take(event, event.dataTransfer),
      },
      this.#previews,
      this.#text,
      h(".tools", picker, button([icon(ICONS.image), h("span.unseen", "Attach images")], () => picker.click(), "quiet round"), this.#agent, this.#model, this.#send, this.#stop),
    );
    this.#update();
  }

  // While an answer is under way, it can be stopped and nothing can be sent.
  set busy(busy) {
    this.#busy = busy;
    if (document.activeElement === this.#stop) this.#text.focus();
    this.#update();
  }

  // An answer to an agent's question must go to that agent.
  set asking(asking) {
    this.#text.placeholder = asking ? "Write your answer" : "Write a message";
    this.#agent.disabled = this.#model.disabled = asking;
  }

  // A message that was refused comes back, ahead of whatever has been typed since.
  restore({ text, images }) {
    this.#text.value = [text, this.#text.value].filter(Boolean).join("\n");
    this.#setImages([...images, ...this.#images]);
  }

  get #isEmpty() {
    return !this.#text.value.trim() && !this.#images.length;
  }

  #update() {
    const { choices, draft } = this.#options;
    this.#model.hidden = !(choices.models.length && choices.agents.find(({ id }) => id === this.#agent.value)?.has_model);
    this.#send.disabled = this.#isEmpty;
    [this.#send.hidden, this.#stop.hidden] = [this.#busy, !this.#busy];
    draft.set(this.#text.value);
    this.#text.style.setProperty("height", "auto");
    if (this.#text.isConnected) this.#text.style.setProperty("height", `${this.#text.scrollHeight}px`);
  }

  #key(event) {
    const sends = event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229 && !TOUCH.matches;
    if (sends && event.target === this.#text) event.preventDefault(), this.#submit();
  }

  #submit() {
    if (this.#busy || this.#isEmpty) return;
    const message = { text: this.#text.value, images: this.#images, agent: this.#agent.value, model: (!this.#model.hidden && this.#model.value) || null };
    this.#text.value = "";
    this.#setImages([]);
    this.#text.focus();
    this.#options.onSend(message);
  }

  #take(event, { files }) {
    if (files.length) event.preventDefault(), this.#attach([...files]);
  }

  async #attach(files) {
    for (const file of files) {
      try {
        if (!IMAGE_TYPES.includes(file.type)) throw new Error(`${file.name} is not a PNG, JPEG, GIF or WebP image; add documents under Knowledge`);
        if (file.size > LARGEST_IMAGE) throw new Error(`${file.name} is over 10 MiB; make it smaller`);
        const data = await base64Of(file);
        this.#setImages([...this.#images, { media_type: file.type, data }]);
      } catch (error) {
        toast(error.message, "bad");
      }
    }
  }

  #setImages(images) {
    this.#images = images;
    const remover = (image) => button([icon(ICONS.close), h("span.unseen", "Remove image")], () => this.#setImages(images.filter((each) => each !== image)), "round");
    fill(this.#previews, images.map((image) => h("div", h("img", { alt: "Image to send", src: `data:${image.media_type};base64,${image.data}` }), remover(image))));
    this.#update();
  }
}

// Draws the frames on a canvas the size of the window. Only frames that are wide enough to see are
// visited, so a redraw costs the same for a hundred stacks as for a million.

const ROW = 19;
const NARROWEST = 0.6;
const ZOOM_MS = 200;
const FONT = '11.5px system-ui, sans-serif';
const darkScheme = matchMedia('(prefers-color-scheme: dark)');

const Palette = {
  // `variety`, from 0 to 1, tells neighbours apart.
  plain(kind, inlined, variety) {
    const dark = darkScheme.matches;
    if (kind === Kind.PROCESS) return dark ? 'hsl(260 7% 29%)' : 'hsl(35 13% 85%)';
    if (kind === Kind.NAMELESS) return dark ? 'hsl(30 14% 33%)' : 'hsl(32 32% 78%)';
    const hue = kind === Kind.KERNEL ? 178 + 36 * variety : 12 + 32 * variety;
    const saturation = kind === Kind.KERNEL ? 52 : 90;
    if (dark) return inlined ? `hsl(${hue} ${saturation * 0.45}% 27%)` : `hsl(${hue} ${saturation * 0.72}% 38%)`;
    return `hsl(${hue} ${saturation}% ${inlined ? 84 : 68 - 4 * variety}%)`;
  },

  // `amount` runs from -1 (gone) to 1 (new).
  change(amount) {
    const strength = Math.abs(amount) ** 0.75;
    const lightness = darkScheme.matches ? 26 + 19 * strength : 90 - 25 * strength;
    return `hsl(${amount > 0 ? 5 : 213} ${(darkScheme.matches ? 65 : 90) * Math.min(1, 2 * strength)}% ${lightness}%)`;
  },

  match: () => darkScheme.matches ? 'hsl(280 58% 50%)' : 'hsl(282 85% 76%)',
  text: () => darkScheme.matches ? '#f6f1ea' : '#231a12',
};

function varietyOf(name) {
  let hash = 2166136261;
  for (let i = 0; i < name.length; i++) hash = Math.imul(hash ^ name.charCodeAt(i), 16777619);
  return (hash >>> 8) / 2 ** 24;
}

// std::vector<std::pair<int, int> >::push_back becomes std::vector<…>::push_back.
function withoutTemplateArguments(name) {
  let depth = 0;
  const short = name.replace(/operator[-<>=]+|->|[<>]|[^<>]/g, (token, at) => {
    if (token === '<' && (at || depth)) return depth++ ? '' : '<…';
    if (token === '>' && depth) return --depth ? '' : '>';
    return depth ? '' : token;
  });
  return depth ? name : short;
}

class Graph {
  constructor(model, scroller, canvas) {
    Object.assign(this, { model, scroller, canvas, context: canvas.getContext('2d') });
    this.looks = new Map();
    this.glyphWidths = new Map();
    this.marked = this.hovered = null;
    scroller.addEventListener('scroll', () => this.draw());
    darkScheme.addEventListener('change', () => this.draw());
  }

  show(root) {
    this.root = this.focus = root;
    this.span = [0, root.weight];
    cancelAnimationFrame(this.animation);
    this.scroller.scrollTop = 0;
    this.draw();
  }

  zoom(frame) {
    const from = this.span, to = [frame.start, frame.start + frame.weight];
    const began = performance.now();
    const duration = matchMedia('(prefers-reduced-motion: reduce)').matches ? 0 : ZOOM_MS;
    const step = () => {
      const left = duration ? Math.max(0, 1 - (performance.now() - began) / duration) ** 3 : 0;
      this.span = to.map((edge, i) => edge + (from[i] - edge) * left);
      this.draw();
      if (left) this.animation = requestAnimationFrame(step);
    };
    this.focus = frame;
    cancelAnimationFrame(this.animation);
    step();
  }

  frameAt(x, y) {
    const depth = Math.floor((y + this.scroller.scrollTop) / ROW);
    const position = this.span[0] + x / this.scale;
    let frame = this.root;
    while (frame && frame.depth < depth)
      frame = frame.children(this.model).find(child => child.start <= position && position < child.start + child.weight);
    return frame && frame.weight * this.scale >= NARROWEST ? frame : null;
  }

  draw() {
    if (!this.root) return;
    const extent = this.canvas.parentNode;
    const width = this.width = extent.clientWidth, height = this.scroller.clientHeight;
    const top = this.scroller.scrollTop;
    this.resize(width, height);
    this.scale = width / (this.span[1] - this.span[0] || 1);

    let deepest = 0;
    for (const pending = [this.root]; pending.length;) {
      const frame = pending.pop();
      const y = frame.depth * ROW - top;
      deepest = Math.max(deepest, frame.depth);
      if (y > -ROW && y < height) this.drawFrame(frame, y);
      let crowd = null; // neighbours that are each too narrow to see, and together may not be
      for (const child of frame.children(this.model)) {
        if (child.start >= this.span[1] || child.start + child.weight <= this.span[0]) continue;
        if (child.weight * this.scale < NARROWEST) {
          (crowd ??= { start: child.start, weight: 0 }).weight += child.weight;
        } else {
          pending.push(child);
          if (crowd) this.drawCrowd(crowd, y + ROW);
          crowd = null;
        }
      }
      if (crowd) this.drawCrowd(crowd, y + ROW);
    }
    extent.style.height = `${(deepest + 2) * ROW}px`;
  }

  resize(width, height) {
    const { canvas, context } = this;
    const pixels = [width, height].map(length => Math.round(length * devicePixelRatio));
    if (canvas.width !== pixels[0] || canvas.height !== pixels[1]) [canvas.width, canvas.height] = pixels;
    canvas.style.width = `${width}px`;
    canvas.style.height = `${height}px`;
    context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    context.clearRect(0, 0, width, height);
    context.textBaseline = 'middle';
  }

  drawCrowd({ start, weight }, y) {
    this.context.globalAlpha = 0.16;
    this.context.fillStyle = Palette.text();
    this.context.fillRect((start - this.span[0]) * this.scale, y, weight * this.scale, ROW - 1);
  }

  drawFrame(frame, y) {
    const { context } = this;
    const x = Math.max(0, (frame.start - this.span[0]) * this.scale);
    const full = Math.min(this.width, (frame.start + frame.weight - this.span[0]) * this.scale) - x;
    const width = full > 3 ? full - 1 : full * 0.75;
    const matches = this.marked?.[frame.fn];

    context.globalAlpha = frame.depth < this.focus.depth || (this.marked && !matches) ? 0.5 : 1;
    context.fillStyle = matches ? Palette.match() : this.colour(frame);
    if (width > 6) {
      context.beginPath();
      context.roundRect(x, y, width, ROW - 1, 2.5);
      context.fill();
    } else {
      context.fillRect(x, y, width, ROW - 1);
    }
    context.fillStyle = context.strokeStyle = Palette.text();
    context.globalAlpha = Math.min(1, context.globalAlpha + 0.2);
    if (frame === this.hovered) context.strokeRect(x + 0.5, y + 0.5, Math.max(1, width - 1), ROW - 2);
    if (width < 26) return;
    context.font = this.model.inlined(frame.fn) ? `italic ${FONT}` : FONT;
    context.fillText(this.label(frame.fn, width - 9), x + 5, y + ROW / 2, width - 7);
  }

  look(fn) {
    let look = this.looks.get(fn);
    if (!look) this.looks.set(fn, look = { variety: varietyOf(this.model.name(fn)), short: null });
    return look;
  }

  colour(frame) {
    const { model } = this;
    if (!model.differential)
      return Palette.plain(model.kind(frame.fn), model.inlined(frame.fn), this.look(frame.fn).variety);
    const [before, after] = model.shares(frame);
    return Palette.change((after - before) / (Math.max(before, after) || 1));
  }

  // The longest that fits of: the name, the name without template arguments, and its last part.
  label(fn, width) {
    const name = this.model.name(fn);
    if (this.fitting(name, width) === name.length) return name;
    const short = this.look(fn).short ??= withoutTemplateArguments(name);
    if (this.fitting(short, width) === short.length) return short;
    const last = short.replace(/^.*::(?=[^:]+$)(?!operator\(\))/, '').replace(/(?<=.)<…>$/, '');
    if (this.fitting(last, width) === last.length) return last;
    const length = this.fitting(last, width - 9);
    return length > 1 ? `${last.slice(0, length)}…` : '';
  }

  fitting(text, width) {
    let length = 0;
    for (const glyph of text) {
      if (!this.glyphWidths.has(glyph)) this.glyphWidths.set(glyph, this.context.measureText(glyph).width);
      width -= this.glyphWidths.get(glyph);
      if (width < 0) break;
      length += glyph.length;
    }
    return length;
  }
}

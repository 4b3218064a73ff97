// The controls, the tooltip and the function table. Names only ever reach the document as text nodes.

const $ = id => document.getElementById(id);
const percent = share => `${(100 * share).toFixed(2)}%`;
const signedPercent = share => (share > 0 ? '+' : share < 0 ? '−' : '') + percent(Math.abs(share));
const baseName = path => path.slice(path.lastIndexOf('/') + 1);

function element(tag, text, className) {
  const made = document.createElement(tag);
  made.textContent = text;
  if (className) made.className = className;
  return made;
}

// Holds only the rows in view, between two spacers.
class FunctionTable {
  static ROW = 24;

  constructor(model, onPick) {
    this.model = model;
    const figure = (label, column, side) =>
      ({ label, className: 'figure', value: fn => model[side].share(model[side][column][fn]) });
    const change = (label, column) => ({
      label, className: 'figure', signed: true,
      value: fn => model.after.share(model.after[column][fn]) - model.before.share(model.before[column][fn]),
    });
    this.columns = [
      ...model.differential ? [change('Self change', 'functionSelf'), change('Total change', 'functionTotal')] : [],
      figure('Self', 'functionSelf', 'shown'),
      figure('Total', 'functionTotal', 'shown'),
      { label: 'Function', className: 'name', value: fn => model.name(fn) },
      { label: 'Binary', className: 'binary', value: fn => baseName(model.binary(fn)) },
    ];
    for (const column of this.columns) {
      column.heading = $('columns').appendChild(element('th', column.label, column.className));
      column.heading.onclick = () => this.sortBy(column);
    }
    this.column = this.columns[0];
    this.descending = true;
    $('functions').onscroll = () => this.render();
    $('rows').onclick = event => {
      const row = event.target.closest('[data-function]');
      if (row) onPick(Number(row.dataset.function));
    };
  }

  sortBy(column) {
    this.descending = column === this.column ? !this.descending : column.className === 'figure';
    this.column = column;
    this.list(this.filter);
  }

  list(filter) {
    const { model, column } = this;
    const present = fn => model.after.functionTotal[fn] || model.before.functionTotal[fn];
    const keys = model.data.functions.name.map((_, fn) => column.value(fn));
    const sign = this.descending ? -1 : 1;
    this.filter = filter;
    this.listed = [...keys.keys()]
      .filter(fn => model.kind(fn) !== Kind.PROCESS && present(fn) && (!filter || filter[fn]))
      .sort((a, b) => (keys[a] < keys[b] ? -sign : keys[a] > keys[b] ? sign : a - b));
    for (const other of this.columns) other.heading.removeAttribute('aria-sort');
    column.heading.setAttribute('aria-sort', this.descending ? 'descending' : 'ascending');
    $('functions').scrollTop = 0;
    this.render();
  }

  render() {
    const first = Math.floor($('functions').scrollTop / FunctionTable.ROW);
    const rows = this.listed.slice(first, first + Math.ceil(innerHeight / FunctionTable.ROW)).map(fn => this.row(fn));
    const spacer = count => {
      const row = element('tr', '');
      row.style.height = `${Math.max(0, count) * FunctionTable.ROW}px`;
      return row;
    };
    $('rows').replaceChildren(spacer(first), ...rows, spacer(this.listed.length - first - rows.length));
  }

  row(fn) {
    const row = element('tr', '', fn === this.picked ? 'selected' : '');
    row.dataset.function = fn;
    for (const { className, signed, value } of this.columns) {
      const content = value(fn);
      const cell = row.appendChild(element('td', content, className));
      if (signed) {
        cell.textContent = signedPercent(content);
        if (content) cell.classList.add(content > 0 ? 'more' : 'less');
      } else if (className === 'figure') {
        cell.textContent = percent(content);
        cell.style.setProperty('--share', percent(content));
      } else {
        cell.title = className === 'binary' ? this.model.binary(fn) : content;
        if (className === 'name' && content.length > 100) cell.textContent = withoutTemplateArguments(content);
        if (className === 'name' && this.model.inlined(fn)) cell.append(element('small', 'inlined'));
      }
    }
    return row;
  }
}

class Page {
  constructor(data) {
    this.data = data;
    this.model = new Model(data);
    this.graph = new Graph(this.model, $('graph'), $('canvas'));
    this.table = new FunctionTable(this.model, fn => this.pick(fn));
    // The address keeps the view, so that a reload or a link shows the same thing.
    this.state = { direction: 'top-down', side: 'after', thread: '', search: '' };
    this.defaults = { ...this.state };
    Object.assign(this.state, Object.fromEntries(new URLSearchParams(location.hash.slice(1))));

    document.title = $('title').textContent = data.title;
    $('subtitle').textContent = $('subtitle').title = data.subtitle;
    $('side').hidden = !this.model.differential;
    this.listThreads();
    this.drawLegend();
    this.bindControls();
    this.bindPointer();
    this.update(this.state);
  }

  // Threads can be chosen by name and, where a name has several, one at a time.
  listThreads() {
    const { comm, tid } = this.data.threads;
    const weights = comm.map(() => 0), byName = new Map();
    this.data.rows.thread.forEach((thread, row) => { weights[thread] += this.data.rows.weight[row]; });
    comm.forEach((name, thread) => {
      if (!byName.has(name)) byName.set(name, { name, threads: [], weight: 0 });
      byName.get(name).threads.push(thread);
      byName.get(name).weight += weights[thread];
    });
    const sum = weights.reduce((a, b) => a + b, 0) || 1;
    const option = (label, weight, value) => new Option(`${label} · ${percent(weight / sum)}`, value);
    $('thread').add(new Option('All threads', ''));
    for (const { name, threads, weight } of [...byName.values()].sort((a, b) => b.weight - a.weight)) {
      $('thread').add(option(name, weight, `comm:${name}`));
      if (threads.length < 2 || this.model.differential) continue;
      for (const thread of threads.sort((a, b) => weights[b] - weights[a]).slice(0, 200))
        $('thread').add(option(`\u2003${name} ${tid[thread]}`, weights[thread], `tid:${tid[thread]}:${name}`));
    }
  }

  drawLegend() {
    const keys = this.model.differential
      ? { 'smaller share': Palette.change(-0.8), unchanged: Palette.change(0), 'larger share': Palette.change(0.8) }
      : {
        user: Palette.plain(Kind.USER, false, 0.5),
        inlined: Palette.plain(Kind.USER, true, 0.5),
        kernel: Palette.plain(Kind.KERNEL, false, 0.5),
        'no symbol': Palette.plain(Kind.NAMELESS, false, 0.5),
      };
    $('legend').replaceChildren(...Object.entries(keys).map(([label, colour]) => {
      const key = element('span', label), swatch = element('i', '');
      swatch.style.background = colour;
      key.prepend(swatch);
      return key;
    }));
  }

  bindControls() {
    for (const name of ['direction', 'side'])
      for (const button of $(name).children) button.onclick = () => this.update({ [name]: button.value });
    $('thread').onchange = () => this.update({ thread: $('thread').value });
    $('search').oninput = () => this.update({ search: $('search').value });
    $('reset').onclick = () => this.zoom(this.graph.root);
    darkScheme.addEventListener('change', () => this.drawLegend());
    new ResizeObserver(() => this.graph.draw()).observe($('graph'));
    document.onkeydown = event => {
      if (event.key === 'Escape') {
        if (this.graph.marked) this.update({ search: '' });
        else this.zoom(this.graph.root);
        $('search').blur();
      } else if (event.target === $('search') || event.ctrlKey || event.metaKey || event.altKey) {
        return;
      } else if (event.key === '/') {
        event.preventDefault();
        $('search').select();
      } else if (event.key === 'i') {
        this.update({ direction: this.state.direction === 'inverted' ? 'top-down' : 'inverted' });
      }
    };
  }

  bindPointer() {
    const frameUnder = event => {
      const box = $('canvas').getBoundingClientRect();
      return this.graph.frameAt(event.clientX - box.left, event.clientY - box.top);
    };
    $('canvas').onmousemove = event => this.hover(frameUnder(event), event);
    $('canvas').onmouseleave = () => this.hover(null);
    $('canvas').onclick = event => this.zoom(frameUnder(event) ?? this.graph.focus);
    $('divider').onpointerdown = event => $('divider').setPointerCapture(event.pointerId);
    $('divider').onpointermove = event => {
      if ($('divider').hasPointerCapture(event.pointerId))
        $('functions').style.height = `${Math.max(0, innerHeight - event.clientY - $('divider').offsetHeight / 2)}px`;
    };
  }

  update(changes) {
    const { state, model } = this;
    const reweigh = 'thread' in changes || 'side' in changes;
    Object.assign(state, changes);
    if (reweigh) {
      const { comm, tid } = this.data.threads;
      const wanted = comm.map((name, i) => ['', `comm:${name}`, `tid:${tid[i]}:${name}`].includes(state.thread));
      model.select(thread => wanted[thread], state.side);
    }
    if (reweigh || 'search' in changes) this.search();
    if (reweigh || 'direction' in changes) this.graph.show(model.root(state.direction === 'inverted'));
    this.describeFocus();

    for (const name of ['direction', 'side'])
      for (const button of $(name).children) button.setAttribute('aria-pressed', button.value === state[name]);
    $('thread').value = state.thread;
    if ($('search').value !== state.search) $('search').value = state.search;
    const changed = Object.entries(state).filter(([name, value]) => value !== this.defaults[name]);
    history.replaceState(null, '', `#${new URLSearchParams(changed)}`);
  }

  // The text matches as it stands, or as a regular expression if it is one.
  search() {
    const text = this.state.search.trim().toLowerCase();
    let pattern = null;
    try {
      pattern = new RegExp(this.state.search.trim(), 'i');
    } catch {
      // Half a pattern, or a name such as operator[.
    }
    const matches = name => name.toLowerCase().includes(text) || Boolean(pattern?.test(name));
    this.found = text ? this.data.functions.name.map(matches) : null;
    this.table.picked = null;
    this.table.list(this.found);
    this.mark(this.found);
  }

  pick(fn) {
    const picked = this.table.picked = fn === this.table.picked ? null : fn;
    this.table.render();
    this.mark(picked === null ? this.found : this.data.functions.name.map((_, other) => other === picked));
  }

  mark(marked) {
    this.graph.marked = marked;
    $('matched').textContent = marked ? percent(this.model.coverage(marked)) : '';
    this.graph.draw();
  }

  zoom(frame) {
    this.graph.zoom(frame);
    this.describeFocus();
  }

  amount(weight) {
    if (this.data.unit !== 'nanoseconds') return `${weight.toLocaleString('en')} ${this.data.unit}`;
    const [size, unit] = [[1e9, 's'], [1e6, 'ms']].find(([least]) => weight >= least) ?? [1e3, 'µs'];
    return `${(weight / size).toFixed(2)} ${unit}`;
  }

  describeFocus() {
    const { focus, root } = this.graph;
    $('reset').disabled = focus === root;
    $('focus').textContent = focus === root
      ? `${this.amount(root.weight)} · click a frame to zoom`
      : `${percent(this.model.shown.share(focus.weight))} · ${this.amount(focus.weight)} · ${this.model.name(focus.fn)}`;
  }

  figures(frame) {
    const { model } = this;
    const figure = weight => `${percent(model.shown.share(weight))} · ${this.amount(weight)}`;
    const figures = { Total: figure(frame.weight) };
    if (frame.self) figures.Self = figure(frame.self);
    if (frame.depth > this.graph.focus.depth && this.graph.focus.depth)
      figures['Of the zoom'] = percent(frame.weight / this.graph.focus.weight);
    if (model.differential) {
      const [before, after] = model.shares(frame);
      figures.Change = `${signedPercent(after - before)} (${percent(before)} → ${percent(after)})`;
    }
    return figures;
  }

  hover(frame, event) {
    const { model } = this, tooltip = $('tooltip');
    tooltip.hidden = !frame;
    $('canvas').style.cursor = frame ? 'pointer' : '';
    if (frame !== this.graph.hovered) {
      this.graph.hovered = frame;
      this.graph.draw();
    }
    if (!frame) return;
    $('tooltip-name').textContent = model.name(frame.fn);
    $('tooltip-place').textContent = (model.inlined(frame.fn) ? 'inlined · ' : '') + model.binary(frame.fn);
    $('tooltip-figures').replaceChildren(
      ...Object.entries(this.figures(frame)).flatMap(([label, text]) => [element('dt', label), element('dd', text)]));
    tooltip.style.left = '0';
    const above = event.clientY + tooltip.offsetHeight + 26 > innerHeight;
    tooltip.style.left = `${Math.max(4, Math.min(event.clientX + 12, innerWidth - tooltip.offsetWidth - 8))}px`;
    tooltip.style.top = `${above ? event.clientY - tooltip.offsetHeight - 10 : event.clientY + 18}px`;
  }
}

const page = new Page(JSON.parse($('profile').textContent));

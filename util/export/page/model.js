// The numbers behind the page. Nothing here touches the document.
//
// The file holds a call tree in preorder, as columns, and rows that give a node and a thread
// their weight. Everything else is derived in one pass over the nodes, or when it is first drawn.

const Kind = { USER: 0, KERNEL: 1, PROCESS: 2, NAMELESS: 3 };
const ROOT = -1;

// One profile's weights for the chosen threads.
class Weights {
  constructor(data, column, wantsThread) {
    const { parent, fn } = data.nodes;
    this.self = new Float64Array(parent.length);
    this.sum = 0;
    column.forEach((weight, row) => {
      if (!wantsThread(data.rows.thread[row])) return;
      this.self[data.rows.node[row]] += weight;
      this.sum += weight;
    });
    this.total = this.self.slice();
    for (let node = parent.length - 1; node >= 0; node--)
      if (parent[node] !== ROOT) this.total[parent[node]] += this.total[node];

    this.functionSelf = new Float64Array(data.functions.name.length);
    this.functionTotal = new Float64Array(data.functions.name.length);
    // A recursive call lies inside the subtree of the outer one, and is not counted again.
    const countedUntil = new Int32Array(data.functions.name.length);
    for (let node = 0; node < parent.length; node++) {
      this.functionSelf[fn[node]] += this.self[node];
      if (node < countedUntil[fn[node]]) continue;
      this.functionTotal[fn[node]] += this.total[node];
      countedUntil[fn[node]] = data.nodes.end[node];
    }
  }

  share(weight) {
    return this.sum ? weight / this.sum : 0;
  }
}

// A box of the graph. `weight` sets its width; `other` is its weight in the other profile.
class Frame {
  constructor(parent, fn) {
    this.parent = parent;
    this.fn = fn;
    this.depth = parent ? parent.depth + 1 : 0;
    this.start = this.weight = this.other = this.self = 0;
    this.expanded = null;
  }

  children(model) {
    if (!this.expanded) {
      this.expanded = this.expand(model).filter(child => child.weight > 0);
      let start = this.start;
      for (const child of this.expanded) {
        child.start = start;
        start += child.weight;
      }
    }
    return this.expanded;
  }
}

class CallerFrame extends Frame {
  node = ROOT;

  expand({ data, shown, other }) {
    const { fn, end } = data.nodes;
    const last = this.node === ROOT ? fn.length : end[this.node];
    const children = [];
    for (let node = this.node + 1; node < last; node = end[node]) {
      const child = new CallerFrame(this, fn[node]);
      child.node = node;
      child.weight = shown.total[node];
      child.self = shown.self[node];
      child.other = other.total[node];
      children.push(child);
    }
    return children;
  }
}

// In the inverted graph a box stands for many stacks, each followed from its leaf towards the root.
class CalleeFrame extends Frame {
  leaves = [];
  next = [];

  expand({ data, shown, other }) {
    const { fn, parent } = data.nodes;
    const byFunction = new Map();
    this.next.forEach((node, i) => {
      if (node === ROOT) return;
      let child = byFunction.get(fn[node]);
      if (!child) byFunction.set(fn[node], child = new CalleeFrame(this, fn[node]));
      child.leaves.push(this.leaves[i]);
      child.next.push(parent[node]);
      child.weight += shown.self[this.leaves[i]];
      child.other += other.self[this.leaves[i]];
    });
    this.leaves = this.next = null;
    return [...byFunction.values()].sort((a, b) => b.weight - a.weight || a.fn - b.fn);
  }
}

class Model {
  constructor(data) {
    this.data = data;
    this.differential = Boolean(data.rows.before);
    const depth = data.nodes.depth;
    const parent = data.nodes.parent = new Int32Array(depth.length);
    const end = data.nodes.end = new Int32Array(depth.length).fill(depth.length);
    const open = [];
    depth.forEach((level, node) => {
      while (open.length > level) end[open.pop()] = node;
      parent[node] = level ? open[level - 1] : ROOT;
      open.push(node);
    });
  }

  select(wantsThread, side) {
    this.after = new Weights(this.data, this.data.rows.weight, wantsThread);
    this.before = this.differential ? new Weights(this.data, this.data.rows.before, wantsThread) : this.after;
    [this.shown, this.other] = side === 'before' ? [this.before, this.after] : [this.after, this.before];
  }

  root(inverted) {
    const root = inverted ? new CalleeFrame(null, ROOT) : new CallerFrame(null, ROOT);
    root.weight = this.shown.sum;
    root.other = this.other.sum;
    if (inverted) {
      this.shown.self.forEach((weight, node) => {
        if (weight || this.other.self[node]) root.leaves.push(node);
      });
      root.next = root.leaves;
    }
    return root;
  }

  // A frame's shares of the first and the second profile.
  shares(frame) {
    const shares = [this.other.share(frame.other), this.shown.share(frame.weight)];
    return this.shown === this.after ? shares : shares.reverse();
  }

  // The share of stacks that hold any of the marked functions.
  coverage(marked) {
    const { fn, end } = this.data.nodes;
    let sum = 0;
    for (let node = 0; node < fn.length; node = marked[fn[node]] ? end[node] : node + 1)
      if (marked[fn[node]]) sum += this.shown.total[node];
    return this.shown.share(sum);
  }

  name(fn) {
    return fn === ROOT ? 'all' : this.data.functions.name[fn];
  }

  kind(fn) {
    return fn === ROOT ? Kind.PROCESS : this.data.functions.kind[fn];
  }

  inlined(fn) {
    return this.data.functions.inlined[fn] === 1;
  }

  binary(fn) {
    return this.kind(fn) === Kind.PROCESS ? '' : this.data.binaries[this.data.functions.binary[fn]];
  }
}

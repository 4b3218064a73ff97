// Uses the flame graph of export-flamegraph.sh through its controls, and writes down what it shows.
(() => {
  const seen = [];
  const see = (what, text) => seen.push(`seen: ${what} ${text}`);
  const byId = id => document.getElementById(id);
  const rows = () => [...document.querySelectorAll('tr[data-function]')]
    .map(({ cells }) => [2, 0, 1].map(column => cells[column].textContent).join(' '));
  const point = (type, across, depth) => {
    const box = byId('canvas').getBoundingClientRect();
    byId('canvas').dispatchEvent(new MouseEvent(type, { clientX: box.left + across * box.width, clientY: box.top + (depth + 0.5) * ROW }));
  };
  const tooltip = () => `${byId('tooltip-name').textContent} ${document.querySelector('dd').textContent}`;
  const enter = (id, value, type) => {
    byId(id).value = value;
    byId(id).dispatchEvent(new Event(type));
  };

  see('title', document.title);
  see('by self', rows()[0]);
  byId('columns').children[1].click();
  see('by total', rows()[0]);
  see('recursion', rows().find(row => row.startsWith('parse')));
  byId('columns').children[0].click();
  see('injected', document.querySelectorAll('img, b').length);

  point('mousemove', 0.9, 1);
  see('hover', tooltip());
  point('click', 0.9, 3);
  see('zoom', byId('focus').textContent);
  see('painted', byId('canvas').getContext('2d').getImageData(20, 4, 1, 1).data[3] > 0);
  byId('reset').click();
  see('reset', byId('focus').textContent);

  enter('search', 'PARSE|dr.w', 'input');
  see('search', `${byId('matched').textContent} ${rows().length} rows`);
  enter('search', 'alert(1', 'input');
  see('literal', rows()[0]);
  enter('search', '', 'input');

  byId('direction').children[1].click();
  point('mousemove', 0.1, 1);
  see('inverted', tooltip());
  point('mousemove', 0.1, 2);
  see('caller', tooltip());
  enter('thread', 'comm:<b>two', 'change');
  see('thread', rows()[0]);
  document.body.textContent = `\n${seen.join('\n')}\n`;
})();

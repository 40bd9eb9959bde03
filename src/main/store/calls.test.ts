import { expect } from 'vitest'
import { openStore, record } from '../../../e2e/support/recording.ts'
import { test } from '../../../e2e/support/test.ts'
import { pageOfCalls, positionOfCall } from './calls.ts'
import { indexSome } from './text-index.ts'

const query = (rest) => ({ filter: '', sort: 'time', descending: false, ...rest })
const text = (value) => ({ content: [{ type: 'text', text: value }] })

function fill(box) {
  const [files, web] = [record(box, 'files'), record(box, 'web')]
  files.call('read_file', { path: '/etc/hosts', options: { lines: [7] } }, text('ConnectionTimeoutError'))
  files.call('write_file', { path: 'C:\\Users\\a 100%.txt' }, { ...text('disk full'), isError: true })
  web.call('readXfile', {}, text('x'.repeat(300_000) + ' needle'))
  web.call('picture', {}, { content: [{ type: 'image', data: 'needle'.repeat(200) }] })
  web.recorder.chunk(
    'client',
    Buffer.from('{"jsonrpc":"2.0","id":"p","method":"prompts/get","params":{"name":"z\\u00fcrich"}}\n'),
  )
  return openStore(box)
}

const MATCHES = {
  'server:FILES': ['read_file', 'write_file'],
  'tool:read_*': ['read_file'],
  'tool:zürich': [],
  'status:error OR status:pending': ['write_file', 'zürich'],
  '-method:tools/call': ['zürich'],
  'duration:>=0ms status:pending': ['zürich'],
  'duration:>1h': [],
  'size:>200kb': ['readXfile'],
  'args.path:"/etc/*"': ['read_file'],
  'args.options.lines.0:7': ['read_file'],
  'server:files -args.path:/etc/*': ['write_file'],
  timeout: ['read_file'],
  'connection*error': ['read_file'],
  'error*connection': [],
  needle: ['readXfile'],
  ZÜRICH: ['zürich'],
  '"disk full"': ['write_file'],
  '"C:\\Users"': ['write_file'],
  '0%': ['write_file'],
  'server:files -timeout': ['write_file'],
}

test('filters find the same calls before and after the text index has caught up', ({ box }) => {
  const { store, read } = fill(box)
  const names = (filter) =>
    read(pageOfCalls, { query: query({ filter }), offset: 0, limit: 10 }).rows.map(({ name }) => name)
  const found = () => Object.fromEntries(Object.keys(MATCHES).map((filter) => [filter, names(filter)]))
  expect(found()).toEqual(MATCHES)
  while (store.use(indexSome));
  expect(store.use((db) => db.number("SELECT count(*) FROM frame_text('timeout')"))).toBe(1)
  expect(found()).toEqual(MATCHES)
})

test.for(['time', 'server', 'method', 'name', 'status', 'duration', 'size'])(
  'pages and positions agree when sorted by %s',
  (sort, { box }) => {
    const { read } = fill(box)
    const ids = (page) => read(pageOfCalls, page).rows.map(({ id }) => id)
    const ascending = ids({ query: query({ sort }), offset: 0, limit: 10 })
    const descending = query({ sort, descending: true })
    const expected = ascending.toReversed()
    expect([0, 2, 4].flatMap((offset) => ids({ query: descending, offset, limit: 2 }))).toEqual(expected)
    expect(ids({ query: descending, offset: 'end', limit: 2 })).toEqual(expected.slice(3))
    expect(ids({ query: descending, anchor: expected[3], offset: 1, limit: 2 })).toEqual(expected.slice(2, 4))
    expect(expected.map((id) => read(positionOfCall, descending, id))).toEqual([0, 1, 2, 3, 4])
  },
)

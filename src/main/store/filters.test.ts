import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { openStore, record } from '../../../e2e/support/recording.ts'
import { test } from '../../../e2e/support/test.ts'
import { DEFAULT_SETTINGS } from '../../shared/settings.ts'
import { annotateCall } from './annotations.ts'
import { idsOfCalls } from './calls.ts'
import { fieldValues } from './field-values.ts'
import { pruneSome } from './retention.ts'
import { deleteFilter, listFilters, savedFilter, saveFilter } from './saved-filters.ts'
import { listSessions } from './sessions.ts'

test('offers recorded values, the commonest first, and never a secret', ({ box }) => {
  const [files, mail] = [record(box, 'files'), record(box, 'mail')]
  files.call('read_file', { path: '/etc/hosts', api_key: 'k-0123456789abcdef0123' })
  for (const path of ['/a', '/b']) files.call('write_file', { path })
  mail.call('file_away', { folder: { name: 'old' } })
  const { read } = openStore(box)
  const values = (field, text = '', session) =>
    read(fieldValues, { field, text, session }).map(({ value }) => value)

  expect(values('tool', 'FILE')).toEqual(['file_away', 'write_file', 'read_file'])
  expect(values('tool', '', mail.id)).toEqual(['file_away'])
  expect(values('server', 'ma')).toEqual(['mail'])
  expect(values('args').toSorted()).toEqual(['api_key', 'folder', 'path'])
  expect(values('args.path', 'etc')).toEqual(['/etc/hosts'])
  expect(values('args.folder.name')).toEqual(['old'])
  expect(values('args.api_key')).toEqual([])
  expect(values('colour')).toEqual([])
})

test('saves, renames and deletes filters, and overwrites none', ({ box }) => {
  const { home } = box
  saveFilter(home, { name: 'slow', filter: 'duration:>1s' })
  saveFilter(home, { name: 'failed', filter: 'status:error' })
  expect(() => saveFilter(home, { name: 'Slow', filter: 'a' })).toThrow('already a filter named "Slow"')
  expect(() => saveFilter(home, { name: 'odd', filter: 'colour:red' })).toThrow('no field "colour"')
  saveFilter(home, { name: 'Slow', filter: 'duration:>1s', replaces: 'slow' })
  expect(deleteFilter(home, 'failed')).toEqual([{ name: 'Slow', filter: 'duration:>1s' }])
  expect(savedFilter(home, 'slow')).toBe('duration:>1s')
  expect(() => savedFilter(home, 'fast')).toThrow('There are "Slow".')

  const file = join(home, 'filters.json')
  writeFileSync(file, '{ "slow": 5 }')
  expect(() => listFilters(home)).toThrow('"slow" must be a string')
  expect(() => saveFilter(home, { name: 'new', filter: 'a' })).toThrow(file)
  expect(readFileSync(file, 'utf8')).toBe('{ "slow": 5 }')
})

test('a star or a note keeps its session from retention, until it is taken back', ({ box }) => {
  for (const name of ['starred', 'noted', 'plain']) {
    const recording = record(box, name)
    recording.call('work')
    recording.end()
  }
  const { read } = openStore(box)
  const annotate = (server, change) =>
    read(annotateCall, { id: read(idsOfCalls, { filter: `server:${server}` })[0], ...change })
  const survivors = () => {
    while (read(pruneSome, { ...DEFAULT_SETTINGS, retentionMegabytes: 0.001 }, Date.now() + 40 * 86_400_000));
    return read(listSessions)
      .map(({ name }) => name)
      .toSorted()
  }
  annotate('starred', { starred: true })
  annotate('noted', { note: 'look again' })
  expect(survivors()).toEqual(['noted', 'starred'])
  annotate('noted', { note: '' })
  expect(survivors()).toEqual(['starred'])
})

// A replay's results as JUnit XML, which CI systems show.
import type { ReplayedCall } from '../../shared/replay.ts'
import { withoutSecrets } from '../share/secrets.ts'

export interface Reported extends ReplayedCall {
  /** A line for each change. */
  details: string[]
}

const ENTITIES: Record<string, string> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  '\n': '&#10;',
}
/** XML has no way to write most of these, not even as a reference. */
const UNWRITABLE = /[^\P{Cc}\n]|[\p{Cs}\ufffe\uffff]/gu

/** A report is passed around, so it loses what an export would. */
const escaped = (text: string) =>
  withoutSecrets(text)
    .replaceAll(UNWRITABLE, (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .replaceAll(/[&<>"\n]/g, (char) => ENTITIES[char] ?? char)

const attributes = (values: Record<string, string | number>) =>
  Object.entries(values)
    .map(([name, value]) => ` ${name}="${escaped(String(value))}"`)
    .join('')

const seconds = (ms: number | null) => ((ms ?? 0) / 1000).toFixed(3)
const ELEMENTS = { changed: 'failure', failed: 'error', skipped: 'skipped' }

function testCase(server: string, call: Reported): string {
  const { index, method, name, verdict, reason, paths, details, durationMs } = call
  const title = [`${index + 1}.`, method, name].filter(Boolean).join(' ')
  const start = `    <testcase${attributes({ classname: server, name: title, time: seconds(durationMs) })}`
  if (verdict === 'same') return `${start}/>`
  const element = ELEMENTS[verdict]
  const message = reason ?? `Changed at ${paths.join(', ')}`
  const body = details.map(escaped).join('\n')
  return `${start}>\n      <${element}${attributes({ message })}>${body}</${element}>\n    </testcase>`
}

export function junitOf(server: string, calls: Reported[]): string {
  const count = (verdict: string) => calls.filter((call) => call.verdict === verdict).length
  const totals = {
    tests: calls.length,
    failures: count('changed'),
    errors: count('failed'),
    time: seconds(calls.reduce((sum, { durationMs }) => sum + (durationMs ?? 0), 0)),
  }
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites${attributes({ name: 'sluice replay', ...totals })}>`,
    `  <testsuite${attributes({ name: server, ...totals, skipped: count('skipped') })}>`,
    ...calls.toSorted((a, b) => a.index - b.index).map((call) => testCase(server, call)),
    '  </testsuite>',
    '</testsuites>\n',
  ].join('\n')
}

// Findings, as a terminal shows them.
import type { Finding } from '../../shared/findings.ts'
import { plural } from '../../shared/format.ts'
import { SEVERITIES, type Severity } from '../../shared/model.ts'
import { paint, plain, type Colour } from './output.ts'

const COLOURS: Record<Severity, Colour> = { error: 'red', warning: 'yellow', note: 'dim' }
const WIDEST = 100
const EVIDENCE_LINES = 12
const LINE_CHARACTERS = 1000

/** Breaks at spaces, on a terminal only, so that a log can be searched. */
function wrapped(text: string): string[] {
  if (!process.stdout.isTTY) return [`  ${plain(text)}`]
  const width = Math.min(process.stdout.columns || WIDEST, WIDEST) - 2
  const lines: string[] = []
  for (const word of plain(text).split(' ')) {
    const last = lines.at(-1)
    if (last !== undefined && last.length + word.length < width) lines[lines.length - 1] = `${last} ${word}`
    else lines.push(word)
  }
  return lines.map((line) => `  ${line}`)
}

function quoted(text: string): string[] {
  const all = text.split(/\r?\n/)
  const half = EVIDENCE_LINES / 2
  const gap = `… ${plural(all.length - EVIDENCE_LINES, 'more line')}; --json has them`
  const lines = all.length > EVIDENCE_LINES + 1 ? [...all.slice(0, half), gap, ...all.slice(-half)] : all
  return lines.map(
    (line) => `    ${plain(line.slice(0, LINE_CHARACTERS))}${line.length > LINE_CHARACTERS ? '…' : ''}`,
  )
}

export function findingLines({ severity, code, title, count, message, fix, evidence }: Finding): string[] {
  const times = count > 1 ? `, ${plural(count, 'time')}` : ''
  return [
    '',
    `${paint(severity, COLOURS[severity])}: ${paint(plain(title), 'bold')} ${paint(`(${code}${times})`, 'dim')}`,
    ...wrapped(message),
    // A fix may hold a path to copy, which must stay whole.
    `  ${paint('Fix:', 'green')} ${plain(fix)}`,
    ...evidence.flatMap(({ label, text }) => [paint(`  ${plain(label)}:`, 'dim'), ...quoted(text)]),
  ]
}

export function verdict(findings: Finding[]): string {
  const counts = SEVERITIES.flatMap((severity) => {
    const { length } = findings.filter((finding) => finding.severity === severity)
    return length > 0 ? plural(length, severity) : []
  })
  return counts.length > 0 ? `${counts.join(', ')}.` : paint('No problems found.', 'green')
}

// Adds reports up into findings.
import type { Evidence } from '../../shared/findings.ts'
import { maskSecrets } from '../../shared/secrets.ts'
import type { CallMark, NewFinding } from '../store/findings.ts'
import type { Fault, Report } from './check.ts'

const SUBJECTS_PER_CODE = 20
const FURTHER_SUBJECTS = '(others)'
const SUBJECT_CHARACTERS = 200
const MESSAGE_CHARACTERS = 2000
const EVIDENCE_CHARACTERS = 4000
/** Masking looks further than is kept, so that a secret cut by the end is still recognised. */
const LOOKAHEAD_CHARACTERS = 4000
/** A fault in every call of a long session would otherwise be described a million times. */
const DESCRIBED_CALLS = 100

/** Where in the session a report was made. */
export interface Place {
  at: number
  frame: number | null
  call: number | null
  evidence: () => Evidence[]
}

function shown(text: string, length: number): string {
  // A line of a private key whose first line is not shown is recognised only by itself.
  const masked = maskSecrets(text.slice(0, length + LOOKAHEAD_CHARACTERS))
    .replaceAll(/^[\w+/]{64}$/gm, (line) => maskSecrets(line))
    .trimEnd()
  return masked.length > length ? `${masked.slice(0, length)}…` : masked
}

const describe = (report: Report, place: Place) => ({
  message: shown(report.message, MESSAGE_CHARACTERS),
  evidence: (report.evidence ?? place.evidence()).map(({ label, text }) => ({
    label,
    text: shown(text, EVIDENCE_CHARACTERS),
  })),
})

export class Tally {
  readonly #byCode = new Map<string, Map<string, NewFinding>>()
  readonly #changed = new Set<NewFinding>()
  readonly #marks: CallMark[] = []

  get findings(): NewFinding[] {
    return [...this.#byCode.values()].flatMap((bySubject) => [...bySubject.values()])
  }

  add(fault: Fault, report: Report, place: Place): void {
    const bySubject = this.#byCode.get(fault.code) ?? new Map<string, NewFinding>()
    this.#byCode.set(fault.code, bySubject)
    let subject = shown(report.subject ?? '', SUBJECT_CHARACTERS)
    if (!bySubject.has(subject) && bySubject.size >= SUBJECTS_PER_CODE) subject = FURTHER_SUBJECTS
    const call = report.call === undefined ? place.call : report.call
    const finding = bySubject.get(subject) ?? {
      ...fault,
      ...describe(report, place),
      subject,
      fix: shown(report.fix ?? fault.fix, MESSAGE_CHARACTERS),
      side: report.side ?? null,
      call,
      frame: place.frame,
      count: 0,
      firstAt: place.at,
      lastAt: place.at,
    }
    bySubject.set(subject, finding)
    finding.count++
    finding.lastAt = place.at
    this.#changed.add(finding)
    if (call === null) return
    const isDescribed = finding.count > 1 && finding.count <= DESCRIBED_CALLS
    this.#marks.push({ call, finding, own: isDescribed ? describe(report, place) : null })
  }

  /** What is new since the last time. */
  takeNews(): { findings: NewFinding[]; marks: CallMark[] } {
    const findings = [...this.#changed]
    this.#changed.clear()
    return { findings, marks: this.#marks.splice(0) }
  }
}

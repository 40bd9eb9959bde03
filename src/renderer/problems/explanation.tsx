import type { Evidence, Finding } from '../../shared/findings.ts'
import { formatCount, pathLines } from '../../shared/format.ts'
import { Disclosure } from '../components/disclosure.tsx'
import { spellHidden, withoutColours } from '../components/hidden-characters.ts'
import './problems.css'

const legible = (text: string) => withoutColours(text).trimEnd().split(/\r?\n/).map(spellHidden).join('\n')

export function Tags({ finding: { code, side, count } }: { finding: Finding }) {
  return (
    <span className="finding-tags">
      {side && <span className="tag">{side} at fault</span>}{' '}
      {count > 1 && <span className="tag">{formatCount(count)} times</span>}{' '}
      <span className="tag finding-code">{code}</span>
    </span>
  )
}

function EvidenceList({ evidence }: { evidence: Evidence[] }) {
  return (
    <dl>
      {evidence.map(({ label, text }, index) => (
        <div key={index}>
          <dt className="caption">{label}</dt>
          <dd>
            <pre>{legible(label.endsWith('PATH') ? pathLines(text) : text)}</pre>
          </dd>
        </div>
      ))}
    </dl>
  )
}

/** What happened and what to do, with the evidence beside it where there is room. */
export function Explanation({
  finding: { message, fix, evidence },
  foldsEvidence,
}: {
  finding: Finding
  foldsEvidence?: boolean
}) {
  const list = <EvidenceList evidence={evidence} />
  return (
    <div className="explanation">
      <div>
        <p>{message}</p>
        <p>
          <strong>Fix:</strong> {fix}
        </p>
      </div>
      {evidence.length > 0 && (foldsEvidence ? <Disclosure title="Evidence">{list}</Disclosure> : list)}
    </div>
  )
}

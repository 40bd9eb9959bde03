import type { Finding } from '../../shared/findings.ts'
import { spellHidden } from '../components/hidden-characters.ts'
import './problems.css'

// oxlint-disable-next-line no-control-regex -- colour codes start with the escape character
const TERMINAL_COLOURS = /\u001b\[[\d;]*m/g

const legible = (text: string) =>
  text.replaceAll(TERMINAL_COLOURS, '').trimEnd().split(/\r?\n/).map(spellHidden).join('\n')

export function Tags({ finding: { code, side, count } }: { finding: Finding }) {
  return (
    <span className="finding-tags">
      {side && <span className="tag">{side} at fault</span>}{' '}
      {count > 1 && <span className="tag">{count.toLocaleString('en-US')} times</span>}{' '}
      <span className="tag finding-code">{code}</span>
    </span>
  )
}

/** What happened and what to do, with the evidence beside it where there is room. */
export function Explanation({ finding: { message, fix, evidence } }: { finding: Finding }) {
  return (
    <div className="explanation">
      <div>
        <p>{message}</p>
        <p>
          <strong>Fix:</strong> {fix}
        </p>
      </div>
      {evidence.length > 0 && (
        <dl>
          {evidence.map(({ label, text }, index) => (
            <div key={index}>
              <dt className="caption">{label}</dt>
              <dd>
                <pre>{legible(text)}</pre>
              </dd>
            </div>
          ))}
        </dl>
      )}
    </div>
  )
}

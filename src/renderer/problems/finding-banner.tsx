import { ChevronLeft, ChevronRight, ChevronsDownUp, ChevronsUpDown } from 'lucide-react'
import { useState } from 'react'
import type { Finding } from '../../shared/findings.ts'
import { ShortButton } from '../components/action-button.tsx'
import { IconButton } from '../components/icon-button.tsx'
import type { Action } from '../state/actions.ts'
import { copyFinding } from './actions.ts'
import { Explanation, Tags } from './explanation.tsx'
import { SEVERITY_LOOKS, SeverityMark } from './severity.tsx'
import { findingKey } from './state.ts'

interface Props {
  label: string
  /** The gravest first. */
  findings: Finding[]
  namesServer?: boolean
  startsFolded?: boolean
  onFold?: (isFolded: boolean) => void
  /** For where the evidence is on show anyway. */
  foldsEvidence?: boolean
  /** Evidence that is on show elsewhere. */
  omits?: (string | null)[]
  actionsFor: (finding: Finding) => Action[]
}

/** Tells of one finding in full, and steps through the others. */
export function FindingBanner({
  label,
  findings,
  namesServer,
  startsFolded = false,
  onFold,
  foldsEvidence,
  omits,
  actionsFor,
}: Props) {
  const [chosen, setChosen] = useState<string>()
  const [isFolded, setFolded] = useState(startsFolded)
  const index = Math.max(
    0,
    findings.findIndex((each) => findingKey(each) === chosen),
  )
  const finding = findings[index]
  if (!finding) return null

  const evidence = finding.evidence.filter(({ text }) => !omits?.includes(text))
  const step = (by: number) => () =>
    setChosen(findingKey(findings.at((index + by) % findings.length) ?? finding))

  return (
    <section className="finding-banner" aria-label={label} data-tone={SEVERITY_LOOKS[finding.severity].tone}>
      <header className="spares-labels">
        <SeverityMark severity={finding.severity} />
        <div className="finding-heading grow">
          <strong className="clipped" role="status" title={finding.title}>
            {namesServer && <bdi>{finding.server}: </bdi>}
            {finding.title}
          </strong>{' '}
          <Tags finding={finding} />
        </div>
        {findings.length > 1 && (
          <span className="finding-steps">
            <IconButton action={{ label: 'Previous problem', icon: ChevronLeft, run: step(-1) }} />
            {index + 1} of {findings.length}
            <IconButton action={{ label: 'Next problem', icon: ChevronRight, run: step(1) }} />
          </span>
        )}
        <IconButton
          action={{
            label: isFolded ? 'Show the explanation' : 'Hide the explanation',
            icon: isFolded ? ChevronsUpDown : ChevronsDownUp,
            run: () => {
              setFolded(!isFolded)
              onFold?.(!isFolded)
            },
          }}
        />
        {[copyFinding(finding), ...actionsFor(finding)].map((action) =>
          action.shortLabel ? (
            <ShortButton key={action.label} action={action} />
          ) : (
            <IconButton key={action.label} action={action} />
          ),
        )}
      </header>
      {!isFolded && (
        <div key={findingKey(finding)} className="finding-body" tabIndex={0}>
          <Explanation finding={{ ...finding, evidence }} foldsEvidence={foldsEvidence} />
        </div>
      )}
    </section>
  )
}

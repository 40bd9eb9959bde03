import { CircleX, TriangleAlert } from 'lucide-react'
import type { PolicyProblem } from '../../shared/policies.ts'
import './problem-list.css'

interface Props {
  problems: PolicyProblem[]
  onChoose: (problem: PolicyProblem) => void
}

/** What is wrong in the file above it. */
export function ProblemList({ problems, onChoose }: Props) {
  if (problems.length === 0) return null
  return (
    <ul className="problems" aria-label="Problems">
      {problems.map((problem, index) => (
        <li key={index} data-tone={problem.severity}>
          <button type="button" onClick={() => onChoose({ ...problem })}>
            {problem.severity === 'error' ? <CircleX /> : <TriangleAlert />}
            <span className="grow">{problem.message}</span>
            <span className="faint">line {problem.line}</span>
          </button>
        </li>
      ))}
    </ul>
  )
}

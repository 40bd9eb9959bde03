import { CircleX } from 'lucide-react'
import { useState } from 'react'
import type { ChosenServer } from '../../shared/gateway-setup.ts'
import { SignIn } from '../sign-in/sign-in.tsx'
import { attempt } from '../state/toast.ts'
import { surveyUntilTried } from './state.ts'

/** About three lines of the list. */
const SHORT_LENGTH = 110

export function ServerFailure({
  server: { name, kind },
  problem,
}: {
  server: ChosenServer
  problem: string
}) {
  const [isOpen, setOpen] = useState(false)
  const isLong = problem.length > SHORT_LENGTH
  return (
    <div className="small server-failure">
      <p className="toned" data-tone="error">
        <CircleX /> {isLong && !isOpen ? `${problem.slice(0, SHORT_LENGTH).trimEnd()}…` : problem}{' '}
        {isLong && (
          <button type="button" className="link" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
            {isOpen ? 'Less' : 'More'}
          </button>
        )}
      </p>
      {kind !== 'stdio' && (
        <SignIn
          owner={{ behindGateway: name }}
          sessionName={name}
          onSignedIn={() => attempt(surveyUntilTried(name))}
        />
      )}
    </div>
  )
}

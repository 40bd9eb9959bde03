import { Check, LoaderCircle, LogIn, LogOut, X } from 'lucide-react'
import { useCallback, useEffect } from 'react'
import { rpc } from '../api/connection.ts'
import { useRemote } from '../api/use-remote.ts'
import { ActionButton } from '../components/action-button.tsx'
import { CopyButton } from '../components/copy-button.tsx'
import { attempt } from '../state/toast.ts'
import './sign-in.css'
import { cancelSignIn, keyOfOwner, signIn, useSignIns, type Attempt, type Owner } from './state.ts'

function Waiting({ owner, attempt: { address, isCancelled } }: { owner: Owner; attempt: Attempt }) {
  return (
    <div role="status">
      <div className="sign-in">
        <span>
          <LoaderCircle className="spinning" />{' '}
          {isCancelled
            ? 'Cancelling…'
            : address
              ? 'Waiting for you in the browser'
              : 'Asking the server where to sign in…'}
        </span>
        {!isCancelled && (
          <ActionButton action={{ label: 'Cancel', icon: X, run: () => attempt(cancelSignIn(owner)) }} />
        )}
      </div>
      {address && (
        <div className="sign-in">
          <span className="soft">If none opened, go to</span>
          <span className="mono soft clipped">{address}</span>
          <CopyButton label="Copy the sign-in address" text={address} />
        </div>
      )}
    </div>
  )
}

interface Props {
  owner: Owner
  sessionName: string
  onSignedIn?: () => void
}

/** A refused call can start a sign-in too, so traffic under `sessionName` renews the state. */
export function SignIn({ owner, sessionName, onSignedIn }: Props) {
  const key = keyOfOwner(owner)
  const last = useSignIns((attempts) => attempts[key])
  const { data, error, reload } = useRemote(
    useCallback(() => rpc.call('auth.status', JSON.parse(key) as Owner), [key]),
    (batch) => batch.sessions.some(({ name }) => name === sessionName),
  )
  useEffect(
    () =>
      useSignIns.subscribe((now, before) => {
        if (now[key] !== before[key]) reload()
      }),
    [key, reload],
  )

  if (last?.isWaiting) return <Waiting owner={owner} attempt={last} />
  const problem = error ?? (data?.signedIn ? undefined : last?.error)
  const action = data?.signedIn
    ? { label: 'Sign out', icon: LogOut, run: () => attempt(rpc.call('auth.logout', owner).then(reload)) }
    : { label: 'Sign in', icon: LogIn, run: () => signIn(owner, onSignedIn) }
  return (
    <>
      {data && (
        <div className="sign-in">
          <span>
            {data.signedIn && <Check className="toned" data-tone="ok" />}{' '}
            {data.signedIn ? 'Signed in' : 'Not signed in'}
          </span>
          <ActionButton action={action} />
          {!data.signedIn && <span className="faint clipped">Only if the server uses OAuth</span>}
        </div>
      )}
      {problem && (
        <p className="toned sign-in-problem" data-tone="error" role="alert">
          {problem}
        </p>
      )}
    </>
  )
}

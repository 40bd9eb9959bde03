import { Eye, EyeOff } from 'lucide-react'
import { useState } from 'react'
import { UserError } from '../../shared/errors.ts'
import type { Settings } from '../../shared/settings.ts'
import { IconButton } from '../components/icon-button.tsx'
import { Refusal } from '../components/refusal.tsx'
import { useRequest } from '../components/use-request.ts'
import { updateSettings } from '../state/service.ts'
import { showToast } from '../state/toast.ts'
import { Setting } from './setting.tsx'

async function save(change: Pick<Settings, 'stateDsn' | 'statePrefix'>): Promise<void> {
  // A mistyped address would cut this app off from every call that waits.
  if (change.stateDsn !== '' && !/^rediss?:$/.test(URL.parse(change.stateDsn)?.protocol ?? ''))
    throw new UserError('The address must look like redis://HOST:PORT, or rediss:// for TLS.')
  await updateSettings(change)
  showToast('Saved')
}

/** Both fields are saved together: an address with the wrong prefix would show another team's calls. */
export function TeamSettings({ settings }: { settings: Settings }) {
  const [stateDsn, setDsn] = useState(settings.stateDsn)
  const [statePrefix, setPrefix] = useState(settings.statePrefix)
  const [isShown, setShown] = useState(false)
  const { isBusy, error, send } = useRequest()
  const change = { stateDsn: stateDsn.trim(), statePrefix: statePrefix.trim() }
  const isChanged = change.stateDsn !== settings.stateDsn || change.statePrefix !== settings.statePrefix
  return (
    <form
      className="card team"
      onSubmit={(event) => {
        event.preventDefault()
        send(save(change))
      }}
    >
      <Setting
        title="Redis address"
        note="Shares approvals and quotas. Leave it empty to keep them on this machine."
      >
        <div className="field">
          <input
            type={isShown ? 'text' : 'password'}
            aria-label="Redis address"
            placeholder="redis://user:password@host:6379"
            autoComplete="off"
            spellCheck={false}
            value={stateDsn}
            onChange={(event) => setDsn(event.target.value)}
          />
          <IconButton
            action={{
              label: isShown ? 'Hide the address' : 'Show the address',
              icon: isShown ? EyeOff : Eye,
              run: () => setShown(!isShown),
            }}
          />
        </div>
      </Setting>
      <Setting
        title="Key prefix"
        note={
          <>
            The same as the proxies' <code>--state-prefix</code>.
          </>
        }
      >
        <div className="field">
          <input
            aria-label="Key prefix"
            spellCheck={false}
            value={statePrefix}
            onChange={(event) => setPrefix(event.target.value)}
          />
        </div>
      </Setting>
      <Refusal error={error} />
      {isChanged && (
        <div className="setting">
          <span className="grow soft">Not saved yet.</span>
          <button type="submit" className="button primary" disabled={isBusy}>
            Save
          </button>
        </div>
      )}
    </form>
  )
}

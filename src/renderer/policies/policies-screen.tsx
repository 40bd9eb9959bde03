import { Layers, Shield, ShieldAlert, ShieldCheck } from 'lucide-react'
import { useEffect } from 'react'
import { plural } from '../../shared/format.ts'
import type { PolicyFile } from '../../shared/policies.ts'
import { coalesce } from '../api/coalesce.ts'
import { PickList } from '../components/pick-list.tsx'
import { Awaited } from '../components/placeholder.tsx'
import { ListScreen } from '../components/screen.tsx'
import './policies.css'
import { PolicyPane } from './policy-pane.tsx'
import { Quotas } from './quotas.tsx'
import { choosePolicy, openPolicy, policyTitle, refreshPolicies, usePolicies } from './state.ts'

/** Any editor may change the files. */
const REFRESH_MS = 2000
const refresh = coalesce(refreshPolicies)

function FileLine({ file: { server, file, exists, errors } }: { file: PolicyFile }) {
  const isUnsaved = usePolicies(({ unsaved }) => unsaved[file] !== undefined)
  const Icon = errors > 0 ? ShieldAlert : server === null ? Layers : exists ? ShieldCheck : Shield
  const state = isUnsaved ? 'unsaved' : errors > 0 ? plural(errors, 'error') : exists ? 'in force' : 'none'
  return (
    <div
      className="line policy-file"
      data-tone={isUnsaved ? 'warning' : errors > 0 ? 'error' : exists ? 'ok' : undefined}
    >
      <Icon className="soft" />
      <span className="clipped grow">{policyTitle(server)}</span>
      <span className="small">{state}</span>
    </div>
  )
}

export function PoliciesScreen() {
  const policies = usePolicies()
  const { files, server, error } = policies
  const policy = openPolicy(policies)

  useEffect(() => {
    refresh()
    const timer = setInterval(refresh, REFRESH_MS)
    return () => clearInterval(timer)
  }, [])

  if (!files) return <Awaited what="the policies" error={error} reload={refresh} />
  return (
    <ListScreen
      title="Policies"
      list={
        <>
          <PickList
            label="Policies"
            items={files}
            selected={files.find((file) => file.server === server)}
            keyOf={({ file }) => file}
            headingOf={(file) => (file.server === null ? '' : 'Servers')}
            onSelect={(file) => choosePolicy(file.server)}
          >
            {(file) => <FileLine file={file} />}
          </PickList>
          <Quotas key={server} server={server} />
        </>
      }
    >
      {policy && error === undefined ? (
        <PolicyPane key={policy.saved.file} policy={policy} />
      ) : (
        <Awaited what="the policy" error={error} reload={refresh} />
      )}
    </ListScreen>
  )
}

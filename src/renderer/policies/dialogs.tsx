import { useCallback } from 'react'
import { joinCommand } from '../../shared/command-line.ts'
import { rpc } from '../api/connection.ts'
import { useRemote } from '../api/use-remote.ts'
import { ConfirmDelete } from '../components/confirm-delete.tsx'
import { ConflictDialog } from '../components/file-editing.tsx'
import { Modal, ModalButtons } from '../components/modal.tsx'
import { Refusal } from '../components/refusal.tsx'
import { showDialog } from './actions.ts'
import { deletePolicy, discardChanges, draft, save, usePolicies, type OpenPolicy } from './state.ts'

const close = () => showDialog(null)

/** What a scan would start or connect to: the route of that name, or else what its latest session did. */
async function scanTarget(server: string): Promise<{ isRemote: boolean; target: string }> {
  const route = (await rpc.call('routes.list', {})).find(({ config }) => config.name === server)
  if (route) return { isRemote: route.config.server.kind === 'remote', target: route.target }
  const latest = (await rpc.call('sessions.list', {})).find(({ name }) => name === server)
  const session = latest && (await rpc.call('sessions.get', { id: latest.id }))
  if (session?.command) return { isRemote: false, target: joinCommand(session.command) }
  if (session?.upstream) return { isRemote: true, target: session.upstream }
  throw new Error(`No route or session tells how to reach ${server}.`)
}

function ScanDialog({ policy, server }: { policy: OpenPolicy; server: string }) {
  const { data, error } = useRemote(
    useCallback(() => scanTarget(server), [server]),
    () => false,
  )
  return (
    <Modal title={`Scan ${server}?`} role="alertdialog" onDismiss={close}>
      <div className="blocks">
        {data && (
          <>
            <p>
              Sluice will {data.isRemote ? 'connect to this server' : 'run this command on your machine'} and
              list its tools. It calls none of them.
            </p>
            <pre className="card padded">{data.target}</pre>
          </>
        )}
        {!policy.isBlank && (
          <p className="soft">The draft replaces the text in the editor. Undo brings it back.</p>
        )}
        <Refusal error={error} />
      </div>
      <ModalButtons dismiss="Cancel">
        <button
          type="button"
          className="button primary"
          disabled={!data}
          onClick={() => draft(policy, server, 'scan')}
        >
          {data?.isRemote ? 'Connect and scan' : 'Start and scan'}
        </button>
      </ModalButtons>
    </Modal>
  )
}

export function PolicyDialogs({ policy }: { policy: OpenPolicy }) {
  const dialog = usePolicies((policies) => policies.dialog)
  const { server, file } = policy.saved
  if (dialog === 'scan' && server !== null) return <ScanDialog policy={policy} server={server} />
  if (dialog === 'conflict')
    return (
      <ConflictDialog
        onDisk={policy.saved.exists ? policy.saved.text : null}
        text={policy.text}
        cause="Another editor may have saved it. “Always allow” and “Always deny” write to it too."
        onDiscard={() => discardChanges(policy)}
        onOverwrite={() => save(policy, policy.saved.stamp)}
        onClose={close}
      />
    )
  if (dialog !== 'delete') return null
  return (
    <ConfirmDelete what="policy" onDelete={() => deletePolicy(policy)} onClose={close}>
      <span className="mono">{file}</span> will be deleted for good. Its rules stop applying at once, also in
      running sessions.
    </ConfirmDelete>
  )
}

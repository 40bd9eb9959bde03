import type { Change, Outcome } from '../../shared/clients.ts'
import { CopyButton } from '../components/copy-button.tsx'
import { FileHeading } from './file-heading.tsx'
import { entriesOf } from './inventory.ts'
import { Path } from './path.tsx'
import { Remarks } from './remarks.tsx'
import { RestartAdvice } from './restart-advice.tsx'
import { ServerStatus } from './server-status.tsx'
import { useClients } from './state.ts'

/** What was written, and what is left for the user to do. */
export function Applied({ action, outcome }: { action: Change['action']; outcome: Outcome }) {
  const inventory = useClients((state) => state.inventory)
  const { changed, failed, restart } = outcome
  const connected = entriesOf(inventory?.files ?? []).filter(({ wrapped }) => wrapped && action === 'wrap')
  const isSeen = (file: string, name: string) =>
    connected.some((entry) => entry.file === file && entry.name === name && entry.session !== null)
  const needsRestart = changed.some(
    ({ file, servers }) => !servers.every((name) => isSeen(file, name)) || servers.length === 0,
  )
  return (
    <>
      <Remarks tone="error" title="Not changed" items={failed} />
      {needsRestart && (
        <div className="restart">
          <h3>Restart for it to take effect</h3>
          <RestartAdvice clients={inventory?.clients.filter(({ id }) => restart.includes(id)) ?? []} />
        </div>
      )}
      {changed.map(({ file, servers, backup }) => (
        <section key={file} className="card file-diff" aria-label={file}>
          <FileHeading file={file} />
          <ul aria-live="polite">
            {connected
              .filter((entry) => entry.file === file && servers.includes(entry.name))
              .map((entry) => (
                <li key={entry.key} className="line">
                  <span className="clipped grow strong">{entry.name}</span>
                  <ServerStatus server={entry} />
                </li>
              ))}
          </ul>
          <p className="line faint">
            Backup <Path path={backup} />
            <CopyButton label="Copy the path of the backup" text={backup} />
          </p>
        </section>
      ))}
    </>
  )
}

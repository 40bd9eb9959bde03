import { RotateCw } from 'lucide-react'
import type { ConfigFile } from '../../shared/clients.ts'
import { Banner } from '../components/banner.tsx'
import { CopyButton } from '../components/copy-button.tsx'
import { switchFiles } from './actions.ts'
import { countOf, GroupSwitch } from './group-switch.tsx'
import { entriesOf, isAwaited, type Group } from './inventory.ts'
import { Path } from './path.tsx'
import { ServerRow } from './server-row.tsx'

const SCOPES = { user: 'User', project: 'Project', system: 'System', named: 'Added' }

function FileSection({ file }: { file: ConfigFile }) {
  const { path, scope, servers, problem, warnings } = file
  return (
    <div className="config-file" role="group" aria-label={path}>
      <div className="line faint">
        <span className="tag">{SCOPES[scope]}</span>
        <Path path={path} />
        <CopyButton label="Copy the path" text={path} />
      </div>
      {problem && (
        <Banner tone="error">
          <strong>Sluice leaves this file alone.</strong> {problem.message}
        </Banner>
      )}
      {warnings.map((warning) => (
        <Banner key={warning} tone="warning">
          {warning}
        </Banner>
      ))}
      {servers.length === 0 && !problem && <p className="faint">No servers in this file.</p>}
      <ul>
        {entriesOf([file]).map((entry) => (
          <ServerRow key={entry.key} entry={entry} />
        ))}
      </ul>
    </div>
  )
}

export function ClientCard({ title, clients, files }: Group) {
  const advice = clients.map(({ restart }) => restart).join(' ') || 'Restart the client that reads the file.'
  return (
    <section className="card client" aria-label={title}>
      <div className="bar">
        <GroupSwitch
          label={`Connect all of ${title}`}
          files={files}
          onChange={(on) => switchFiles(files, on)}
        />
        <h2 className="clipped grow">{title}</h2>
        <span className="soft">{countOf(files)}</span>
      </div>
      {entriesOf(files).some(isAwaited) && (
        <Banner tone="info" icon={RotateCw}>
          {advice}
        </Banner>
      )}
      {files.map((file) => (
        <FileSection key={file.path} file={file} />
      ))}
    </section>
  )
}

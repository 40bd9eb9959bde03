import { useId } from 'react'
import { Switch } from '../components/switch.tsx'
import { addressesOf, type Entry } from './inventory.ts'
import { Path } from './path.tsx'
import { ServerStatus } from './server-status.tsx'
import { shortCommand } from './short-command.ts'
import { review } from './state.ts'

export function ServerRow({ entry }: { entry: Entry }) {
  const { name, kind, target, project, wrapped, disabled, obstacle, isNew } = entry
  const reason = useId()
  return (
    <li className="server-row" aria-label={name}>
      <Switch
        label={`Connect ${name}`}
        on={wrapped}
        disabled={obstacle !== null}
        describedBy={obstacle === null ? undefined : reason}
        onChange={(on) => review({ action: on ? 'wrap' : 'unwrap', entries: addressesOf([entry]) })}
      />
      <span className="line">
        <span className={`clipped ${disabled ? 'faint' : 'strong'}`} title={name}>
          {name}
        </span>
        {isNew && (
          <span className="tag toned" data-tone="info">
            new
          </span>
        )}
        {disabled && (
          <span className="tag" title="The client has it turned off">
            disabled
          </span>
        )}
      </span>
      <span className="faint small">{kind}</span>
      <span className="mono soft clipped" title={target}>
        {kind === 'stdio' ? shortCommand(target) : target}
      </span>
      <ServerStatus server={entry} />
      {project !== null && (
        <p className="server-note line faint">
          Only in <Path path={project} />
        </p>
      )}
      {obstacle !== null && (
        <p id={reason} className="server-note soft">
          {obstacle}
        </p>
      )}
    </li>
  )
}

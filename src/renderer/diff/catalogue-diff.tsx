import { CircleCheck, CircleDashed } from 'lucide-react'
import { useState } from 'react'
import type { CatalogueSource, Section } from '../../shared/diff/api.ts'
import { spellHidden } from '../components/hidden-characters.ts'
import { PickList } from '../components/pick-list.tsx'
import { Awaited, Placeholder } from '../components/placeholder.tsx'
import { DiffPane, KIND_TONES } from './diff-pane.tsx'
import { ignorePath } from './ignored-paths.tsx'
import { useIgnoredPaths } from './state.ts'
import { useAnswer } from './use-answer.ts'

const TITLES: Record<Section, string> = {
  tools: 'Tools',
  resources: 'Resources',
  resourceTemplates: 'Resource templates',
  prompts: 'Prompts',
  instructions: 'Instructions',
  capabilities: 'Capabilities',
}

const listed = (sections: Section[]) => sections.map((section) => TITLES[section].toLowerCase()).join(', ')

export function CatalogueDiff({ before, after }: { before: CatalogueSource; after: CatalogueSource }) {
  const [chosen, choose] = useState(0)
  const ignore = useIgnoredPaths()
  const { data, error, reload } = useAnswer('diff.catalogues', { before, after, ignore })
  if (!data) return <Awaited what="the comparison" error={error} reload={reload} />

  const { differences, compared, skipped } = data
  const scope =
    (compared.length > 0 ? `Compared: ${listed(compared)}.` : 'No list is known on both sides.') +
    (skipped.length > 0 ? ` Only one side has ${listed(skipped)}.` : '')
  const selected = differences[chosen] ?? differences[0]
  if (!selected)
    return (
      <Placeholder
        icon={compared.length > 0 ? CircleCheck : CircleDashed}
        title={compared.length > 0 ? 'No differences' : 'Nothing to compare'}
      >
        <p>{scope}</p>
      </Placeholder>
    )
  return (
    <div className="beside">
      <aside className="stack" aria-label="Catalogue">
        <PickList
          label="Entries that differ"
          items={differences}
          selected={selected}
          keyOf={(entry) => String(differences.indexOf(entry))}
          headingOf={({ section, name }) => (name === null ? 'Server' : TITLES[section])}
          onSelect={(entry) => choose(differences.indexOf(entry))}
        >
          {({ section, name, kind }) => (
            <div className="line">
              <span className="strong clipped grow">{spellHidden(name ?? TITLES[section])}</span>
              <span className="diff-kind" data-tone={KIND_TONES[kind]}>
                {kind}
              </span>
            </div>
          )}
        </PickList>
        <p className="diff-footnote small soft">{scope}</p>
      </aside>
      <DiffPane view={selected.view} onIgnore={ignorePath} />
    </div>
  )
}

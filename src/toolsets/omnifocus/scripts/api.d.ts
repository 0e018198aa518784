// The part of Omni Automation that the scripts use, for the type checker.
declare class DatabaseObject {
  readonly id: { readonly primaryKey: string };
  name: string;
}

declare class Folder extends DatabaseObject {
  static byIdentifier(id: string): Folder | null;
  readonly effectiveActive: boolean;
}

declare class Tag extends DatabaseObject {
  static byIdentifier(id: string): Tag | null;
  static readonly Status: Record<string, object>;
  readonly status: object;
  readonly parent: Tag | null;
  readonly childrenAreMutuallyExclusive: boolean;
}

declare class Project extends DatabaseObject {
  constructor(name: string, folder: Folder);
  static byIdentifier(id: string): Project | null;
  static readonly Status: Record<string, object>;
  readonly status: object;
  readonly parentFolder: Folder | null;
  readonly task: Task;
  readonly flattenedTasks: Task[];
  readonly containsSingletonActions: boolean;
}

declare class Task extends DatabaseObject {
  constructor(name: string, position: Project | Task | null);
  static byIdentifier(id: string): Task | null;
  static readonly Status: Record<string, object>;
  note: string;
  flagged: boolean;
  sequential: boolean;
  estimatedMinutes: number | null;
  dueDate: Date | null;
  deferDate: Date | null;
  plannedDate?: Date | null;
  readonly taskStatus: object;
  readonly completed: boolean;
  readonly completedByChildren: boolean;
  readonly effectiveFlagged: boolean;
  readonly inInbox: boolean;
  readonly completionDate: Date | null;
  readonly dropDate: Date | null;
  readonly effectiveDueDate: Date | null;
  readonly effectiveDeferDate: Date | null;
  readonly effectivePlannedDate?: Date | null;
  readonly effectiveCompletionDate: Date | null;
  readonly effectiveDropDate: Date | null;
  readonly effectiveActive: boolean;
  readonly added: Date | null;
  readonly modified: Date | null;
  readonly parent: Task | null;
  readonly children: Task[];
  readonly tags: Tag[];
  readonly project: Project | null;
  readonly containingProject: Project | null;
  readonly repetitionRule: { readonly ruleString: string } | null;
  addTag(tag: Tag): void;
}

declare const flattenedTasks: Task[];
declare const flattenedProjects: Project[];
declare const flattenedTags: Tag[];
declare const settings: { objectForKey(key: string): unknown };

// JavaScript for Automation, in which the bridge runs.
declare function Application(name: string): { running(): boolean; evaluateJavascript(source: string): string };
declare const SOURCE: string;

// What vent passes in.
interface Lookup {
  id: string | null;
  name: string | null;
}

interface Goal {
  destination: { kind: string; projectId?: string; parentTaskId?: string; folderId?: string };
  name: string;
  tagIds: string[];
}

interface Wanted {
  name: string;
  note: string;
  parent: number | null;
  flagged: boolean;
  sequential: boolean | null;
  estimatedMinutes: number | null;
  /** Each is a time in milliseconds, or a local day. */
  dates: Record<"dueDate" | "deferDate" | "plannedDate", number | string | null>;
}
